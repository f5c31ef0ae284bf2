/* Instances that have been erased, and the keys and link values by which their later messages are
 * known. Only hashes of those are kept, and they go by names, so they outlast a migration. */
#pragma once

#include "base/hash.h"
#include "staging/staging.h"
#include "store/db.h"

enum {
    NO_ERASURE = 0
};

/* Starts zeroed but for `db`. */
struct erasures {
    struct db *db;
    struct map by_mark;
    struct arena arena;
    struct buffer text;
};

/* Reads the marks again. */
void erasures_load(struct erasures *erasures);
void erasures_free(struct erasures *erasures);

static inline bool erasures_exist(const struct erasures *erasures)
{
    return erasures->by_mark.count > 0;
}

/* `value` is the table's link as a key, or for a root the text of an IID. */
struct wide_hash erasures_link_mark(struct erasures *erasures, const struct table *table,
                                    struct slice value);
struct wide_hash erasures_key_mark(struct erasures *erasures, const struct source *source,
                                   struct slice key);
/* That of the row's link or IID. False if the row lacks one. */
bool erasures_row_mark(struct erasures *erasures, const struct table *table,
                       const struct value *row, struct wide_hash *mark);

/* The erasure that has the mark, or NO_ERASURE. */
int64_t erasures_find(const struct erasures *erasures, struct wide_hash mark);
/* Gives it to that erasure, or to none. False if that changes nothing. */
bool erasures_set(struct erasures *erasures, struct wide_hash mark, int64_t erasure);

/* Starts one with the mark of its IID, unless there is one, and notes that the files have traces.
 */
int64_t erasures_begin(struct erasures *erasures, const struct lu *lu, struct wide_hash iid,
                       int64_t now_ms);
void erasures_lift(struct erasures *erasures, int64_t erasure);
