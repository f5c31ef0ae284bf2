/* Runs an input into an engine on two threads: one reads, decodes and sorts the next batch while
 * the other writes the last. A batch is as large as the backlog: it goes at once when the input
 * has caught up, and otherwise grows to the memory limit. */
#pragma once

#include "engine/control.h"
#include "engine/engine.h"
#include "input/input.h"

#include <stdatomic.h>

struct pipeline {
    struct engine *engine;
    struct input *input;
    struct feed *feed;                    /* or NULL */
    struct follower *follower;            /* of a rules file or a hub, or NULL */
    const struct task_kind *const *tasks; /* that others may ask for; it ends in NULL */
    bool only_tasks;         /* the input says nothing of how far behind the store is */
    const atomic_bool *stop; /* commit what has been read, and return */
    /* Optional. Called from the reading thread a few times a second. */
    void (*on_progress)(void *context, const struct input *input, int64_t messages);
    void *context;

    bool finished; /* set by pipeline_run, if it was not stopped first */
};

/* At the end of the input, goes on until the syncs that are due have run.
 * What was read before a failure of the input is committed all the same. */
bool pipeline_run(struct pipeline *pipeline, struct error *error);
