/* What the feed has yet to publish. It commits with the changes, and holds only marks: which row of
 * which instance to look at. So it has no row's values, and a repeat is never out of date.
 *
 * A mark is a key: the signal of a table, local table or reference; the row's key, unless it stands
 * for a whole local table or document; and the IID, unless it is of a reference. */
#pragma once

#include "base/sorter.h"
#include "staging/staging.h"
#include "store/db.h"

enum feed_form {
    FEED_ROWS,
    FEED_DOCUMENTS,
};

/* Starts zeroed. */
struct outbox {
    bool recording;
    bool interrupted; /* the store knows that the feed has missed changes */
    enum feed_form form;
    struct sorter marks;
    struct buffer mark;
    int64_t last_id; /* of the pieces in the store, or 0 if there are none */
    int64_t bytes;   /* of those */
};

static inline bool outbox_wants(const struct outbox *outbox, enum feed_form form)
{
    return outbox->recording && outbox->form == form;
}

/* `iid` is a key of one text column. `key` and `iid` may be empty, as above. */
void outbox_add(struct outbox *outbox, struct db *db, size_t signal, struct slice key,
                struct slice iid);
/* Notes that a sync may have changed the instance's local tables, or its state. */
void outbox_add_synced(struct outbox *outbox, struct db *db, const struct lu *lu, struct slice iid);
/* Call it before each commit. */
void outbox_finish(struct outbox *outbox, struct db *db);
void outbox_free(struct outbox *outbox);

/* Appends the marks of the first piece after `*id`, each sized, and moves `*id` to it. */
bool outbox_read(struct db *db, int64_t *id, struct buffer *marks);
/* Drops the pieces up to and including that one. */
void outbox_trim(struct outbox *outbox, struct db *db, int64_t id);

struct feed_state {
    int64_t complete; /* a hash of the feed that lacks only what is in the outbox, or 0 */
    int64_t epoch;    /* as the topic was last found */
};

/* Outside a transaction. Marks that were made for another staging or form are dropped. */
struct feed_state outbox_resume(struct outbox *outbox, struct db *db, const struct staging *staging,
                                enum feed_form form);
void outbox_save_state(struct db *db, struct feed_state state);
/* For when the store has changed behind the feed's back, so that the next one compares it all. */
void outbox_abandon(struct db *db);
