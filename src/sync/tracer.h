/* Asks the source which instances an orphan belongs to, and has those extracted. */
#pragma once

#include "sync/runner.h"

/* Starts zeroed but for `store` and `fetcher`. */
struct tracer {
    struct store *store;
    struct fetcher *fetcher;
    size_t open;       /* fetches */
    int64_t paused_ms; /* until then, after a failure */
    bool failed;
    struct buffer resume; /* the key from which the pass goes on */
    struct buffer key;
};

/* Whether there is any point: only if a new instance of the LU would be extracted. */
bool tracer_serves(const struct program *program, const struct store *store);
bool tracer_has_work(const struct tracer *tracer);
/* `served` has the signals of the tables whose LUs it serves. */
void tracer_ask(struct tracer *tracer, const struct bits *served);
/* Releases the fetch. */
void tracer_take_answer(struct tracer *tracer, struct fetch *fetch, struct runner *runner);
void tracer_free(struct tracer *tracer);
