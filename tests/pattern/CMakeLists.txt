add_unit_test(calendar pattern)
add_unit_test(template pattern)
add_unit_test(matcher pattern)
add_fuzz_test(pattern pattern)
