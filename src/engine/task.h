/* Work that the one writer does for another process, between and within its commits: a sync, a
 * repair, a piece of a load. A request is sent again if the writer went away, so doing a task twice
 * must do no harm. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "batch/errand.h"

struct engine;

/* Each hook is optional, and they come in this order. */
struct task {
    struct errand arrival; /* the engine's */

    /* On the reading thread: adds changes to the open batch. */
    void (*gather)(struct task *task, struct engine *engine);
    /* In the writer's transaction: first in the one that applies what was gathered, and then in
     * each one until it returns true. Keep each call short, as the stream waits for it. */
    bool (*work)(struct task *task, struct engine *engine);
    /* Between commits, until it is true: for a task that then waits for something else. */
    bool (*is_settled)(struct task *task, struct engine *engine);
    /* Frees what the task holds, but not the task. */
    void (*clean_up)(struct task *task);

    /* For whoever asked, once all is committed. A failure here does not undo the transaction. */
    struct error error;
    struct buffer answer; /* at most 64 KiB */

    enum task_stage {
        TASK_GATHERING,
        TASK_WORKING,
        TASK_SETTLING,
    } stage;
};

struct task_kind {
    const char *name;
    /* On the writer's thread, outside a transaction. The task comes from memory_new, and may borrow
     * from `request`. NULL on failure. */
    struct task *(*open)(struct engine *engine, struct slice request, struct error *error);
};
