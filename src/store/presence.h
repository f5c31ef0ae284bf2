/* Whether a store has a writer, and whether that has paused. The writer says so by locking a byte
 * of the lock file, so that it takes no commit to say, and cannot outlive the process. */
#pragma once

#include "store/store.h"

enum presence {
    WRITER_NONE,
    WRITER_RUNNING,
    WRITER_PAUSED,
};

#define PAUSE_CAUSE                                                                                \
    "ingest is paused: a reader's open transaction keeps the write-ahead log from being reused"

/* In the order of the enum. */
extern const char *const presence_names[];

/* For the writer's store. */
void presence_announce(const struct store *store, enum presence presence);
/* Any thread may ask, with either kind of store. */
enum presence presence_read(const struct store *store);
/* Appends the other processes that are in a read transaction, such as "4242 (sqlite3)", as far as
 * this one may see them. */
void presence_list_readers(const struct store *store, struct buffer *out);
