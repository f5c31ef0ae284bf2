# Black-box tests of the program. scripts/test picks among them by label: "broker" needs a running
# Apache Kafka, "sources" a PostgreSQL, "fixtures" the public captures, and the rest need nothing.
find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

add_subdirectory(tools)

add_library(test_support STATIC
    support/broker.c support/cluster.c support/harness.c support/messages.c support/process.c support/scenario.c
    support/shared_data.c support/text.c)
target_include_directories(test_support PUBLIC support)
target_link_libraries(test_support PUBLIC kafka_client PkgConfig::CMOCKA)
target_compile_definitions(test_support PUBLIC
    IIDFINDER_PROGRAM="$<TARGET_FILE:iidfinder>"
    SYNC_PROBE_LIBRARY="$<TARGET_FILE:sync_probe>"
    KAFKA_SCRIPT="${PROJECT_SOURCE_DIR}/scripts/kafka")
add_dependencies(test_support iidfinder sync_probe)

function(add_test_program name)
    add_executable(test_${name} ${ARGN})
    target_link_libraries(test_${name} PRIVATE test_support)
endfunction()

function(add_plain_test name)
    add_test_program(${name} ${ARGN})
    add_test(NAME ${name} COMMAND test_${name})
endfunction()

# Runs once for each way of batching that follows; see support/scenario.h.
function(add_batched_test name source)
    add_test_program(${name} ${source})
    foreach(batching ${ARGN})
        add_test(NAME ${name}.${batching} COMMAND test_${name})
        set_tests_properties(${name}.${batching} PROPERTIES
            ENVIRONMENT IIDFINDER_TEST_BATCHING=${batching})
    endforeach()
endfunction()

foreach(topic affected dead_letters invariant key_changes merging staging_rules staleness
        tombstones truncates unavailable_values values)
    add_batched_test(${topic} scenarios/${topic}.c whole single restart)
endforeach()

foreach(topic check config kafka reading replay_input usage writer)
    add_plain_test(${topic} commands/${topic}.c)
endforeach()

add_plain_test(model model/check.c model/forest.c model/simulation.c)

add_plain_test(public_captures fixtures/public_captures.c)
set_tests_properties(public_captures PROPERTIES LABELS fixtures)

add_plain_test(real_broker broker/real_broker.c)
set_tests_properties(real_broker PROPERTIES LABELS broker)

add_test(NAME demo COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/demo/check ${PROJECT_BINARY_DIR})

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
list(TRANSFORM suites REPLACE "/CMakeLists.txt$" "")
list(FILTER suites EXCLUDE REGEX "/tools$")
foreach(suite ${suites})
    add_subdirectory(${suite})
endforeach()
