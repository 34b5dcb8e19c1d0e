add_library(trial STATIC trial.c)
target_link_libraries(trial PUBLIC transform Threads::Threads)

foreach(name cell_date expansion properties reading survey writing)
    add_unit_test(${name} trial)
endforeach()

foreach(name interop limits pgp vendor_files)
    add_python_test(${name})
endforeach()

add_fuzz_test(cell_date transform)
add_fuzz_test(rows trial)
