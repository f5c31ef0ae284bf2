/* What the store remembers of an instance between syncs. */
#pragma once

#include "base/bits.h"
#include "staging/staging.h"
#include "store/tree.h"

enum sync_status {
    SYNC_CURRENT,
    SYNC_HELD,    /* a decision said no to some work */
    SYNC_SKIPPED, /* by skip_sync() */
    SYNC_FAILED,
    SYNC_WAITING,      /* for a source database */
    SYNC_SOURCE_STALE, /* a source failed, and the rest went on without it */
    SYNC_STATUSES,
};

extern const char *const sync_status_names[SYNC_STATUSES];

/* One piece of work, known by hashes of its definition, so that staging.xml can change. */
struct work_entry {
    uint32_t structure; /* its name, its SQL and its table */
    uint32_t settings;  /* its decisions, and the project globals that it reads */
    int64_t timed_ms;   /* when its interval last began, if it has one */
    bool due;
    bool fresh;        /* has never run */
    bool restructured; /* and is new since the instance's first sync */
};

struct kept_global {
    uint32_t name; /* a hash */
    struct value value;
};

/* Starts zeroed, and can be loaded again and again. */
struct sync_state {
    enum sync_status status;
    const char *reason; /* "" if current */
    int64_t wake_ms;    /* or 0 */
    bool synced;        /* at least once */
    bool timed_out;
    unsigned failures;        /* in a row */
    struct bits pending;      /* signals that an unfinished sync has taken */
    struct bits restructured; /* tables that a migration has changed since the last sync */
    LIST(struct work_entry) entries;
    LIST(struct kept_global) globals;

    bool stored;
    struct buffer loaded; /* what the values borrow */
    struct buffer packed;
};

/* `states` has the shape layout_states, and `key` is the LU and the IID. */
void sync_state_load(struct sync_state *state, struct tree *states, struct slice key);
/* Writes only if something differs. `arena` must last until the tree is finished. */
void sync_state_save(struct sync_state *state, struct tree *states, struct slice key,
                     struct arena *arena);
/* `values` are by global. Only those of scope "instance" that differ from their start are kept. */
void sync_state_restore_globals(const struct sync_state *state, const struct staging *staging,
                                struct value *values);
void sync_state_keep_globals(struct sync_state *state, const struct staging *staging,
                             const struct value *values, const char *environment);
void sync_state_free(struct sync_state *state);
