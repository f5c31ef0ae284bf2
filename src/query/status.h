/* A store's counts as of one commit.  Reading them costs only as much as there are instances
 * whose sync is due or held. */
#pragma once

#include "query/progress.h"
#include "query/sync_report.h"
#include "store/history.h"

struct table_status {
    int64_t rows; /* that are in some instance */
    int64_t orphans, filtered, incomplete;
    int64_t changes, stale, ignored;
    int64_t instances, duplicate_roots; /* of a root */
};

struct store_status {
    const struct staging *staging;
    int64_t commit, messages, instances, dead_letters;
    struct table_status *tables; /* by id */
    struct table_status *references;
    struct history *histories; /* by source */
    struct sync_totals *syncs; /* by LU */
    const char *environment;
    struct progress progress;
    struct arena arena;
    struct offsets offsets;
    struct tallies passed_over;
};

/* `status` needs status_free even if this fails. */
bool status_read(struct store *store, struct store_status *status, struct error *error);
void status_free(struct store_status *status);

/* -1 if the partition's end is not known. */
int64_t status_lag(const struct partition *partition);
void status_write_json(const struct store_status *status, struct buffer *out);
