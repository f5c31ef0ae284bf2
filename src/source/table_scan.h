/* Reads a table of the source database in key order, with one short query for each piece. So no
 * driver buffers the whole table, no long transaction burdens the database, and a reading can
 * carry on from any piece. */
#pragma once

#include "source/odbc.h"
#include "source/rows.h"
#include "staging/staging.h"

/* `odbc` must be connected. NULL on failure. */
struct row_reader *table_scan_open(struct odbc *odbc, const struct source *source,
                                   struct error *error);
