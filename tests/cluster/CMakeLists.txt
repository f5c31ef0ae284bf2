# What needs no broker. The script "run" beside this has a whole cluster.
add_plain_test(cluster_roles roles.c ../sync/source_shop.c ../sync/database_sqlite.c)
target_include_directories(test_cluster_roles PRIVATE ../sync)
target_link_libraries(test_cluster_roles PRIVATE sync_project)

add_plain_test(cluster_deltas deltas.c shard_store.c)
add_plain_test(cluster_directory directory.c)
foreach(topic deltas directory)
    target_link_libraries(test_cluster_${topic} PRIVATE iidfinder_core)
    set_target_properties(test_cluster_${topic} PROPERTIES LINKER_LANGUAGE CXX)
endforeach()
