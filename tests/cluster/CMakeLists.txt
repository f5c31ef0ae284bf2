# What needs no broker. The script "run" beside this has a whole cluster.
add_plain_test(cluster_roles roles.c ../sync/source_shop.c ../sync/database_sqlite.c)
target_include_directories(test_cluster_roles PRIVATE ../sync)
target_link_libraries(test_cluster_roles PRIVATE sync_project)

add_plain_test(cluster_deltas deltas.c shard_store.c)
target_link_libraries(test_cluster_deltas PRIVATE iidfinder_core)
set_target_properties(test_cluster_deltas PROPERTIES LINKER_LANGUAGE CXX)
