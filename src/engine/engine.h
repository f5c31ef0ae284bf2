/* The main job, without threads: records in, batches committed. The intake half (engine_take and
 * engine_seal) and the writing half (engine_commit) share only the fetcher, so each can have a
 * thread. */
#pragma once

#include "batch/record.h"
#include "sync/syncer.h"

struct engine_settings {
    bool stop_on_error; /* rather than make a dead letter */
    int64_t max_message_mb;
    int64_t batch_mb;
    int64_t batch_messages; /* 0 for no limit */
    int64_t remember_deletes_ms;
    enum sync_mode sync_mode;
    const char *environment; /* NULL for the store's */
    struct connection_settings connections;
};

extern const struct engine_settings engine_defaults;

/* What has been committed since the engine was opened. */
struct totals {
    int64_t messages, stale, dead_letters;
    struct tallies passed_over;
};

struct engine {
    struct engine_settings settings;
    const struct staging *staging;
    const char *folder;
    struct fetcher *fetcher; /* for both halves */

    /* Intake. */
    struct offsets offsets;
    struct catalog catalog;
    struct switcher *switcher;
    struct decoder *decoder;
    struct batch *batch;

    /* Writing. */
    struct store *store;
    struct finder *finder;
    struct syncer *syncer;
    struct totals totals;
    int64_t forgot_ms;
    int64_t messages_since_forgetting;
};

/* NULL on failure. It borrows `folder` and `staging`. */
struct engine *engine_open(const char *folder, const struct staging *staging,
                           const struct engine_settings *settings, struct error *error);
void engine_close(struct engine *engine);

/* Adds a record to the open batch. Fails only with `stop_on_error`, and then adds nothing. */
bool engine_take(struct engine *engine, const struct record *record, struct error *error);
/* Adds the rows of one finished extraction, if there is one. */
bool engine_take_extraction(struct engine *engine);
bool engine_batch_is_full(const struct engine *engine);
/* Gives up the open batch, with the offsets as they are now, and opens another. */
struct batch *engine_seal(struct engine *engine);

/* Applies a batch, syncs for a while, and commits. After a failure of these two, the store is as
 * it was, and the engine can only be closed. */
bool engine_commit(struct engine *engine, struct batch *batch, struct error *error);
/* The same with no batch, for when the syncer has work. */
bool engine_sync(struct engine *engine, int64_t budget_ms, struct error *error);
