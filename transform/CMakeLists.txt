add_library(transform STATIC
    amount.c bad_rows.c cell.c cell_date.c cell_reader.c charset.c columns.c conversion.c
    converter.c date_census.c decompressor.c deflation.c digest.c encoder.c expand_rules.c
    expander.c footer.c form.c gzip_packer.c header_search.c layout.c line_maker.c lookahead.c
    message.c output_stream.c outputs.c partitions.c pgp_reader.c pgp_support.c pgp_writer.c
    row_pipeline.c row_queue.c row_reader.c row_rules.c setting.c spool.c spool_chain.c
    survey.c table.c table_shape.c tokenizer.c unwrap.c workers.c zip_packer.c zip_reader.c
    zstd_packer.c)
target_link_libraries(transform
    PUBLIC pattern lib::glib
    PRIVATE lib::archive lib::bz2 lib::crypto lib::csv lib::isal lib::jansson lib::rnp lib::zstd
        Threads::Threads)
# The loops that scan text are written to be vectorised, which GCC does only from -O3.
target_compile_options(transform PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
# Without this, a prefetch for writing becomes one for reading on x86.
include(CheckCCompilerFlag)
check_c_compiler_flag(-mprfchw HAS_PREFETCH_FOR_WRITING)
target_compile_options(transform PRIVATE $<$<BOOL:${HAS_PREFETCH_FOR_WRITING}>:-mprfchw>)
