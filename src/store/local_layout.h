/* Where local tables are kept. Without a migration, one can be added, and can gain columns at
 * its end. */
#pragma once

#include "staging/staging.h"
#include "store/tree.h"

enum {
    LOCAL_FIRST_COLUMN = 2
};

/* IID, position, the table's columns -> the population that wrote the row, or 0. */
struct tree_shape local_layout_shape(struct db *db, const struct local_table *local);
/* Creates and widens. Fails if a change would lose rows or values. */
bool local_layout_update(struct db *db, const struct staging *staging, struct error *error);
void local_layout_write_views(struct db *db, const struct staging *staging);
