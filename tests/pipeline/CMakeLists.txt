# What the live harness has found, as scenarios that need no server.
add_plain_test(passages passages.c)
