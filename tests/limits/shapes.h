/* Rows with awkward columns, and a way to run the program within bounds. */
#ifndef TESTS_LIMITS_SHAPES_H
#define TESTS_LIMITS_SHAPES_H

#include <stdio.h>
#include <stdlib.h>

#include "scenario.h"

#define ORDERS(attributes, inside)                                                                 \
    "<table name='customer' key='id'><table name='orders' key='id' " attributes ">"                \
    "<link column='customer_id' parent='id'/>" inside "</table></table>"

/* ESC, BEL, DEL, the one-character CSI and a line end, as JSON writes them. */
#define CONTROLS "\\u001b[2J\\u0007\\u007f\\u009b\\n"

#define ODD_COLUMNS                                                                                \
    "\"a\\\"b\":1,\"a'b\":2,\"select\":3,\"_iid\":4,\"rowid\":5,\"oid\":6,\"\":7,\"*\":8,"         \
    "\"x); DROP TABLE _rows_0; --\":9,\"" CONTROLS "\":10,\"É\":11,\"é\":12,\"c0\":13,"          \
    "\"meta\":14,\"_more_columns\":15,\"?1\":16,\"%s%n\":17,\"true\":18"

/* `pattern` for each number below `count`; it may use the number twice. */
static inline char *numbered(const char *pattern, int count)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    for (int number = 0; number < count; number++)
        fprintf(out, pattern, number, number);
    fclose(out);
    return at_test_end(text, free);
}

/* `table` and `members` are JSON as it is to be sent. */
static inline const char *insert_of(const char *table, const char *members)
{
    return format("{\"op\":\"c\",\"source\":{\"table\":\"%s\"},\"after\":{%s}}", table, members);
}

/* Past either bound, the program is killed. A sanitiser needs far more of both. */
#ifdef __SANITIZE_ADDRESS__
#define CAPPED(status, megabytes, ...) ((void)(megabytes), IIDFINDER(status, __VA_ARGS__))
#else
#define CAPPED(status, megabytes, ...)                                                             \
    expect_exit(process_finish(process_start(                                                      \
                    "prlimit", WORDS(format("--data=%d", (megabytes) << 20), "--cpu=10",           \
                                     "--core=0", IIDFINDER_PROGRAM, __VA_ARGS__))),                \
                status)
#endif

#endif
