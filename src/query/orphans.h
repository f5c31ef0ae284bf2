/* Rows that are in no instance, by the parent that they wait for. Call these inside a read
 * transaction; each costs as much as there are such parents, not rows. */
#pragma once

#include "store/store.h"

/* The rows of a table that wait under one value of its link. */
struct orphan_group {
    const struct table *table;
    struct slice link;   /* as a key */
    struct slice parent; /* a JSON object of the parent's columns */
    int64_t rows;
    int64_t since_ms;
};

/* Starts zeroed. */
struct orphan_groups {
    LIST(struct orphan_group) all;
    struct arena arena;
};

enum orphan_order {
    ORPHANS_MOST_FIRST,
    ORPHANS_OLDEST_FIRST,
};

/* The first `most` groups of the tables that `table` names, as "LU.table" or "table"; or with NULL,
 * of every table but those that are looked up, whose unused rows are no fault. */
bool orphans_read(struct store *store, const char *table, enum orphan_order order, size_t most,
                  struct orphan_groups *groups, struct error *error);
void orphans_free(struct orphan_groups *groups);

/* Appends an array of {lu, table, parent_table, parent, rows, since_ms, keys}, where `keys` are
 * those of up to `most_keys` rows. */
void orphans_write_json(struct store *store, const struct orphan_groups *groups, size_t most_keys,
                        struct buffer *out);

/* When the table's oldest orphan began to wait, or 0. */
int64_t orphans_oldest_ms(struct store *store, const struct table *table);
