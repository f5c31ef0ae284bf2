/* Checkpoints the writer's log, and says when readers have kept it from being reused for too long.
 * The log's largest transaction does not count: that one needs its room whatever readers do. */
#pragma once

#include "store/db.h"

struct wal_guard {
    struct db *db;
    int busy_timeout_ms;
    int64_t limit_frames;
    int64_t frames, largest; /* of the log as it is, and of one transaction in it */
    uint32_t generation;
};

/* `guard` must stay where it is until wal_guard_end. */
void wal_guard_start(struct wal_guard *guard, struct db *db, int64_t limit_bytes);
void wal_guard_end(struct wal_guard *guard);
/* Between transactions. If the log is past the limit, tries to empty it, and never waits. */
bool wal_guard_is_pinned(struct wal_guard *guard);
