# Quick, seeded versions of what `scripts/test faults` runs at length.
add_library(faulty_disk MODULE faulty_disk.c)

# Debian's Python, which sees python3-confluent-kafka.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
foreach(topic damage disk kills)
    add_test(NAME faults_${topic} COMMAND ${SYSTEM_PYTHON} -B -m unittest test_${topic}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(faults_${topic} PROPERTIES
        ENVIRONMENT IIDFINDER_BUILD=${PROJECT_BINARY_DIR})
endforeach()
