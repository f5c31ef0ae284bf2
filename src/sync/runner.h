/* What the files of this folder share to sync one LU's instances, one at a time. */
#pragma once

#include "source/fetcher.h"
#include "sql/locals.h"
#include "store/sync_state.h"
#include "sync/program.h"

enum verdict {
    VERDICT_UNKNOWN,
    VERDICT_YES,
    VERDICT_NO,
};

struct runner {
    struct program program;
    struct store *store;
    struct fetcher *fetcher;
    struct sandbox *sandbox;
    struct locals *locals;
    struct tree *states, *instances;
    struct arena unwritten;   /* what `states` borrows */
    int64_t earliest_wake_ms; /* of the states saved since the syncer last looked, or 0 */
    int64_t failures_logged;

    /* The instance in hand. */
    int64_t now_ms;
    struct buffer key, iid_key, iid;
    struct sync_state state;
    struct work_entry *entries; /* by step; the state's are replaced only on success */
    enum verdict *verdicts;     /* by function */
    bool *has_run;              /* by function */
    struct result rows;
    struct bits step_changes;   /* by the step in hand */
    struct buffer held;         /* what is held, and why */
    const char *source_problem; /* one that the LU goes on after */
    bool is_waiting;
};

/* runner.c: an instance's life. `iid` is a key of one text column. */
bool runner_open(struct runner *runner, struct store *store, struct fetcher *fetcher,
                 const struct lu *lu, bool can_extract, struct error *error);
void runner_close(struct runner *runner);
/* Call before a run of instances, as the tables may have gained columns. */
void runner_prepare(struct runner *runner);
/* Writes what is pending, and lets go of the store's cursors. */
void runner_finish(struct runner *runner);
bool runner_has_instance(struct runner *runner, struct slice iid);
void runner_sync(struct runner *runner, struct slice iid, const struct bits *marked,
                 int64_t now_ms);
/* The instance has gone, even if it is now back. */
void runner_bury(struct runner *runner, struct slice iid);

/* steps.c: the work of one sync. On false, the sandbox or `is_waiting` says why. */
bool steps_run_all(struct runner *runner, bool exists);
bool steps_fire_event(struct runner *runner, enum event_hook hook, const char *problem);
/* Notes in the state what `step_changes` has made due, for changes kept outside a sync. */
void steps_leave_due(struct runner *runner);
/* When an interval next makes something due, or 0. */
int64_t steps_next_wake(const struct runner *runner);
/* Copies in the local tables that a routine needs. */
bool steps_load_tables(struct runner *runner, const struct routine *routine);
/* Passes on what has just changed: to the work that follows, and to decisions already taken. */
bool steps_take_changes(struct runner *runner, const struct bits *written);

/* triggers.c */
bool triggers_run(struct runner *runner);
