foreach(name dates deliveries corrections recovery servers commands operations)
    add_python_test(${name})
endforeach()
