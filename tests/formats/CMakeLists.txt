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

# Debian's Python, which sees python3-avro.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
foreach(topic captures messages registry types)
    add_test(NAME avro_${topic} COMMAND ${SYSTEM_PYTHON} -B -m unittest test_${topic}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/avro_suite)
    set_tests_properties(avro_${topic} PROPERTIES ENVIRONMENT
        "IIDFINDER_PROGRAM=$<TARGET_FILE:iidfinder>;MOCK_CLUSTER=$<TARGET_FILE:mock_cluster>")
endforeach()
