foreach(name dates deliveries corrections edits recovery servers commands operations)
    add_python_test(${name})
endforeach()
