/* What each instance's next sync has to deal with. It commits with the rows that caused it.
 * An `iid` here is a key of one text column. */
#pragma once

#include "base/bits.h"
#include "base/sorter.h"
#include "staging/staging.h"
#include "store/tree.h"

struct agenda {
    struct db *db;
    struct tree *due;    /* LU, IID -> signals */
    struct tree *fired;  /* LU, IID, commit, number -> a row's change, for triggers */
    struct tree *ended;  /* LU, IID: instances that have gone, until that same commit ends */
    struct tree *traces; /* table, link: parents to look for in the source */
    bool has_due, has_ended, has_traces; /* set here on adding; the syncer clears them */

    struct sorter marks;
    struct arena arena;
    struct buffer key;
};

void agenda_open(struct agenda *agenda, struct db *db);
void agenda_close(struct agenda *agenda);
/* Writes all that has been added. */
void agenda_finish(struct agenda *agenda);

/* `number` and then `rest`, as a key that lasts until the next call. */
struct slice agenda_key(struct agenda *agenda, size_t number, struct slice rest);

void agenda_mark(struct agenda *agenda, const struct lu *lu, struct slice iid, size_t signal);
void agenda_mark_all(struct agenda *agenda, const struct lu *lu, size_t signal);
void agenda_add_fired(struct agenda *agenda, const struct lu *lu, struct slice iid, int64_t commit,
                      int64_t number, struct slice change);
void agenda_add_ended(struct agenda *agenda, const struct lu *lu, struct slice iid);
void agenda_add_trace(struct agenda *agenda, const struct table *table, struct slice link);
