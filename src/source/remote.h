/* A source's table in the source database. */
#pragma once

#include "source/odbc.h"
#include "staging/staging.h"

/* Starts zeroed, and ends with result_free on `columns`, which holds the names too. */
struct remote_table {
    const char *name;           /* quoted */
    const char *schema, *table; /* as the database spells them; `schema` may be NULL */
    struct result columns;
};

/* NULL, or what went wrong. */
const char *remote_find(struct odbc *odbc, const char *pattern, struct remote_table *table);
/* A decimal too long for a double is text, which encoding="base64" would take for base64. This
 * marks those of declared columns as numbers. */
void remote_mark_decimals(const struct source *source, struct result *rows);
