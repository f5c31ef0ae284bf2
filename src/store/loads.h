/* What the store keeps for `load`: how far each unfinished one has come, and whether it can
 * still tell which rows have ended. */
#pragma once

#include "store/store.h"

struct load_mark {
    struct slice place; /* the reader's own */
    int64_t rows;
    int64_t began; /* the commit after which the command did */
    bool done;
};

/* `origin` tells a file or database from others. Zeros if there is none. */
struct load_mark loads_find_mark(struct db *db, const struct source *source, int64_t origin,
                                 struct arena *arena);
void loads_save_mark(struct db *db, const struct source *source, int64_t origin,
                     const struct load_mark *mark);
void loads_drop_mark(struct db *db, const struct source *source, int64_t origin);

/* Whether a delete from `since_ms` on has been forgotten, or will be with those up to `until_ms`.
 */
bool loads_forgets_deletes(struct db *db, const struct source *source, int64_t since_ms,
                           int64_t until_ms);
/* Changes with each truncate of the source, and is 0 if the stream has brought none. */
uint64_t loads_hash_truncates(const struct store *store, const struct source *source);
