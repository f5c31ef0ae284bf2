/* One of the store's B-trees: a SQLite table with columns c0, c1, ..., clustered by the first few.
 * Any order of calls is right, and key order is fast: a seek costs nothing when the last one showed
 * that the key is not there, and puts go to SQLite many to a statement.
 *
 * Reads need not see writes, through this handle or another, until tree_finish. Between two
 * finishes, write each key at most once. */
#pragma once

#include "store/db.h"

struct tree_shape {
    char name[32];
    size_t key_count;
    size_t width;     /* how many of c0, c1, ... */
    const char *tail; /* the name of one more column, or NULL */
    size_t iid_place; /* 1 + the index of a column that holds an IID, or 0 */
};

void tree_create(struct db *db, const struct tree_shape *shape);
void tree_widen(struct db *db, const struct tree_shape *shape, size_t old_width);

/* The shape may be narrower than the table's, for reading. */
struct tree *tree_open(struct db *db, const struct tree_shape *shape);
void tree_close(struct tree *tree);
/* Writes what is pending and lets go of the cursor. */
void tree_finish(struct tree *tree);

/* Goes to the first entry whose key starts with `prefix`, which has `count` columns. */
bool tree_seek(struct tree *tree, struct slice prefix, size_t count);
/* Goes to the first entry from `key` on whose first `shared` columns are those of `key`. */
bool tree_seek_from(struct tree *tree, struct slice key, size_t count, size_t shared);
/* Goes to the next entry with that prefix. */
bool tree_next(struct tree *tree);
/* These borrow until the cursor moves. The tail is the column after the last. */
struct slice tree_key(const struct tree *tree);
struct value tree_value(const struct tree *tree, size_t column);
struct slice tree_bytes(const struct tree *tree, size_t column);

/* Inserts or replaces. The bytes of the values must last until tree_finish. */
void tree_put(struct tree *tree, const struct value *values, struct value tail);
/* The same, for a tree that has only key columns and a tail. */
void tree_put_key(struct tree *tree, struct slice key, struct value tail);
void tree_delete(struct tree *tree, struct slice key);
void tree_delete_prefix(struct tree *tree, struct slice prefix, size_t count);
/* Deletes up to `most` entries whose tail, which should be indexed, is below `bound`. */
void tree_delete_below(struct db *db, const struct tree_shape *shape, int64_t bound, int64_t most);
