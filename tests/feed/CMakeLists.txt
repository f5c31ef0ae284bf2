# The feed needs transactions, and so the real broker.
add_plain_test(feed feed.c topic.c)
set_tests_properties(feed PROPERTIES LABELS broker RUN_SERIAL ON)
