# What the live harness has found, as scenarios that need no server.
add_test_program(passages passages.c)
foreach(batching whole single)
    add_test(NAME passages.${batching} COMMAND test_passages)
    set_tests_properties(passages.${batching} PROPERTIES
        ENVIRONMENT IIDFINDER_TEST_BATCHING=${batching})
endforeach()
