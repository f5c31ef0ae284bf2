# Quick, seeded versions of what `scripts/test faults` runs at length.
add_library(faulty_disk MODULE faulty_disk.c)

# Debian's Python, which sees python3-confluent-kafka.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
foreach(topic access damage disk kills outages source threads topics)
    add_test(NAME faults_${topic} COMMAND ${SYSTEM_PYTHON} -B -m unittest test_${topic}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(faults_${topic} PROPERTIES
        ENVIRONMENT IIDFINDER_BUILD=${PROJECT_BINARY_DIR})
endforeach()
set_tests_properties(faults_access faults_outages faults_topics PROPERTIES
    LABELS broker RUN_SERIAL ON)

add_test(NAME faults_registry COMMAND ${SYSTEM_PYTHON} -B -m unittest test_flaky_registry
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(faults_registry PROPERTIES ENVIRONMENT
    "IIDFINDER_PROGRAM=$<TARGET_FILE:iidfinder>;PYTHONPATH=../formats/avro_suite")

if(IIDFINDER_SANITIZE STREQUAL thread)
    target_sources(iidfinder PRIVATE c11_threads.c)
    target_sources(kafka_client INTERFACE c11_threads.c)
endif()
