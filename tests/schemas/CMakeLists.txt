# What real schemas need: where, purges, foreign key actions, tables with no key, orphans and erasure.
foreach(topic erase keyless on_delete orphans where)
    add_batched_test(${topic} ${topic}.c whole restart)
endforeach()

add_plain_test(purge purge.c)
add_plain_test(on_delete_model on_delete_model.c)
