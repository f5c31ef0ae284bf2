add_library(kafka_client STATIC kafka_client.c)
target_include_directories(kafka_client PUBLIC .)
target_link_libraries(kafka_client PUBLIC PkgConfig::RDKAFKA PkgConfig::JANSSON)

foreach(tool load_capture mock_cluster)
    add_executable(${tool} ${tool}.c)
    target_link_libraries(${tool} PRIVATE kafka_client)
endforeach()

add_library(sync_probe MODULE sync_probe.c)
