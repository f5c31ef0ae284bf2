/* Which tables of which instances a commit has affected: rows entered, left or changed there.
 * Finding the IIDs of a row that has only changed costs a lookup, so it is done on request. */
#pragma once

#include "store/store.h"
#include "store/tree.h"

/* Starts zeroed but for `store`. */
struct affected {
    struct store *store;
    struct sorter marks;
    struct tree *tree;
    struct buffer key;
};

static inline bool affected_is_wanted(const struct table *table)
{
    return table->lu->record_affected;
}

/* `iid` is a key of one text column. */
void affected_note(struct affected *affected, const struct table *table, struct slice iid);
void affected_write(struct affected *affected);
void affected_free(struct affected *affected);
