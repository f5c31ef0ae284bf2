# What real schemas need: where, purges, foreign key actions, tables with no key, orphans and erasure.
foreach(topic erase keyless on_delete orphans where)
    add_test_program(${topic} ${topic}.c)
    foreach(batching whole restart)
        add_test(NAME ${topic}.${batching} COMMAND test_${topic})
        set_tests_properties(${topic}.${batching} PROPERTIES
            ENVIRONMENT IIDFINDER_TEST_BATCHING=${batching})
    endforeach()
endforeach()

add_plain_test(purge purge.c)
add_plain_test(on_delete_model on_delete_model.c)
