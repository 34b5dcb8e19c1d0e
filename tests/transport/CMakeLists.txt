add_library(store_settings STATIC settings.c)
target_link_libraries(store_settings PUBLIC transport)
add_executable(store_tool store_tool.c)
target_link_libraries(store_tool PRIVATE store_settings)
add_executable(store_suite store_suite.c)
target_link_libraries(store_suite PRIVATE store_settings lib::cmocka)

add_python_test(contract)
