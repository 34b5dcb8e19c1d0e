add_library(transport STATIC
    flusher.c
    local_read.c
    local_store.c
    local_write.c
    path.c
    store.c
    thread.c)
target_link_libraries(transport PUBLIC lib::glib Threads::Threads PRIVATE lib::ssh2 lib::crypto)
