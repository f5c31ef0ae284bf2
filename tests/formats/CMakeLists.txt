# Each message format, and each way of saving a topic or a config file.
foreach(topic canal flattened goldengate_rows maxwell positions)
    add_test_program(${topic} ${topic}.c)
    foreach(batching whole restart)
        add_test(NAME ${topic}.${batching} COMMAND test_${topic})
        set_tests_properties(${topic}.${batching} PROPERTIES
            ENVIRONMENT IIDFINDER_TEST_BATCHING=${batching})
    endforeach()
endforeach()

foreach(topic captures config_spelling until)
    add_plain_test(${topic} ${topic}.c)
endforeach()
