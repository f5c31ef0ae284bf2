/* One question to a source database, and its answer. */
#pragma once

#include "base/bits.h"
#include "base/result.h"
#include "staging/staging.h"

#include <stdatomic.h>

enum fetch_kind {
    FETCH_QUERY,      /* a population's */
    FETCH_EXTRACTION, /* an instance's rows */
    FETCH_TRACE,      /* the IIDs that a link leads to */
};

struct extracted {
    const struct source *source;
    struct result rows;
};

struct fetch {
    enum fetch_kind kind;
    const struct lu *lu;
    const char *connection;
    struct slice iid;          /* its text; of a trace, its key in the agenda */
    uint64_t question;         /* a hash that tells it from the instance's others */
    struct result parameters;  /* of a query; of a trace, the link's values */
    const char *sql;           /* of a query */
    struct bits tables;        /* of an extraction */
    const struct table *table; /* of a trace */
    int64_t read_after;        /* the last commit whose changes the source is sure to have */

    /* Only for the writer to read, and only once `answered`. */
    bool answered;
    const char *problem;
    struct result rows; /* of a query; of a trace, one IID each */

    /* The fetcher's own. */
    LIST(struct extracted) extracted;
    const char *worker_problem;
    atomic_bool abandoned;
    bool running, released;
    struct arena arena;        /* the writer's */
    struct arena answer_arena; /* the worker's */
};
