# What docs/limits.md promises.
add_library(limits_client STATIC ../http/client.c)
target_include_directories(limits_client PUBLIC ../http)
target_link_libraries(limits_client PUBLIC test_support PkgConfig::CURL)

foreach(topic names sizes xml)
    add_plain_test(limits_${topic} ${topic}.c)
    target_link_libraries(test_limits_${topic} PRIVATE limits_client)
endforeach()

add_plain_test(limits_feed feed.c ../feed/topic.c)
set_tests_properties(limits_feed PROPERTIES LABELS broker RUN_SERIAL ON)
