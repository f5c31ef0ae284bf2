# Changing staging.xml and offsets on a store that has rows.
add_library(migrate_support STATIC support.c)
target_link_libraries(migrate_support PUBLIC test_support)

foreach(topic backfill changes pairs)
    add_plain_test(migrate_${topic} ${topic}.c)
    target_link_libraries(test_migrate_${topic} PRIVATE migrate_support)
endforeach()
