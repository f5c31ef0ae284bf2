# The HTTP server, and the pause of ingest. `scripts/test console` has the browser's tests.
foreach(topic access api limits pause shards)
    add_plain_test(http_${topic} ${topic}.c client.c)
    target_link_libraries(test_http_${topic} PRIVATE PkgConfig::CURL)
endforeach()
target_link_libraries(test_http_shards PRIVATE iidfinder_core)
