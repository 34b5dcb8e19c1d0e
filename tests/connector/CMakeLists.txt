add_library(rig STATIC faulty_store.c rig.c)
target_link_libraries(rig PUBLIC connector lib::cmocka)

add_unit_test(job connector)
add_unit_test(faults rig)
add_unit_test(simulation rig)
add_fuzz_test(job connector)
