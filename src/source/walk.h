/* Follows an LU's links in the source database: down from an IID, or up from a row. */
#pragma once

#include "source/fetch.h"
#include "source/odbc.h"

/* Remembers how the database spells each table and column. Starts zeroed but for `odbc`. */
struct walker {
    struct odbc *odbc;
    LIST(struct known_table *) tables;
    struct arena arena;
};

/* These return NULL, or what went wrong. */
const char *walk_extract(struct walker *walker, struct fetch *fetch);
const char *walk_trace(struct walker *walker, struct fetch *fetch);
/* Forgets the spellings, and leaves the walker usable. */
void walker_reset(struct walker *walker);
