# Changing staging.xml and offsets on a store that has rows.
add_library(migrate_support STATIC support.c)
target_link_libraries(migrate_support PUBLIC test_support)

foreach(topic backfill changes offsets pairs)
    add_plain_test(migrate_${topic} ${topic}.c)
    target_link_libraries(test_migrate_${topic} PRIVATE migrate_support)
endforeach()

set(sync ${CMAKE_CURRENT_SOURCE_DIR}/../sync)
add_plain_test(migrate_sweep sweep.c ${sync}/source_shop.c ${sync}/database_sqlite.c)
target_include_directories(test_migrate_sweep PRIVATE ${sync})
target_link_libraries(test_migrate_sweep PRIVATE migrate_support sync_project)
