/* The differences that `verify` finds, in groups that keep a count and a few examples. */
#pragma once

#include "base/arena.h"
#include "base/value.h"

#include <stdio.h>

enum {
    MAX_EXAMPLES = 5
};

struct difference {
    const char *check; /* file, rows, links, routes, holdings, orphans, counts or source */
    const char *subject, *problem;
    int64_t count;
    const char *examples[MAX_EXAMPLES];
};

/* Starts zeroed. */
struct verify_report {
    int64_t commit, rows, source_rows;
    LIST(struct difference) differences;
    LIST(const char *) uncompared; /* sources that stand for no one table of the database */
    struct arena arena;
};

/* Counts one difference. The values say where it is. */
void verify_report_add(struct verify_report *report, const char *check, const char *subject,
                       const char *problem, const struct value *values, size_t count);
int64_t verify_report_total(const struct verify_report *report);
void verify_report_print(const struct verify_report *report, FILE *out);
void verify_report_write_json(const struct verify_report *report, struct buffer *out);
void verify_report_free(struct verify_report *report);
