/* Walks the rows of a table that have one value in their link, in key order. */
#pragma once

#include "staging/staging.h"
#include "store/row.h"

/* Reads whole rows, of a source that has `width` columns. */
struct linked *linked_open(struct db *db, const struct table *table, size_t width);
/* Reads the first `width` columns, enough to make keys of. With 0 it only counts, and with no more
 * than the key's it never leaves the link's own entries. */
struct linked *linked_open_narrow(struct db *db, const struct table *table, size_t width);
void linked_close(struct linked *linked);
/* Lets go of the cursors, which is needed before the next walk can see new writes. */
void linked_finish(struct linked *linked);

/* NULL at the end. A row lasts until the next call. */
const struct row *linked_first(struct linked *linked, struct slice link);
const struct row *linked_next(struct linked *linked);
/* Whether a row that has this link and key, one after the other, passes the table's `where`. */
bool linked_shows(struct linked *linked, struct slice link_and_key);
