/* The last time that each source was sent whole: by its connector's snapshot, or by `load`. */
#pragma once

#include "batch/sighting.h"
#include "store/store.h"

/* A connector's snapshot of one upstream, as one partition has shown it. */
struct snapshot_part {
    struct sighting first;
    int64_t commit; /* that had that first row, and nothing later from the partition */
    bool has_ended; /* the snapshot has, in whichever partition its last row was */
};

struct snapshot_parts {
    LIST(struct snapshot_part) all;
};

void snapshots_create(struct db *db);
void snapshots_save(struct store *store, const struct offsets *moved);
/* For each piece of a load of current rows, from a command that began after that commit. A load
 * that is carried on counts from its first command. */
void snapshots_note_load(struct db *db, const struct source *source, int64_t origin, int64_t began,
                         bool is_done);
/* The next load from that origin is another. */
void snapshots_end_load(struct db *db, const struct source *source, int64_t origin);

/* Of each upstream's latest snapshot. The caller frees the list. */
struct snapshot_parts snapshots_find(struct db *db, const struct source *source,
                                     struct arena *arena);
/* The commit after which the last whole load began, or -1. */
int64_t snapshots_find_load(struct db *db, const struct source *source);
