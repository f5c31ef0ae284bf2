/* The tasks that an engine has in hand, and their passage between its two threads. */
#pragma once

#include "engine/task.h"

#include <pthread.h>
#include <stdatomic.h>

/* Starts zeroed. */
struct tasks {
    LIST(struct task *) all; /* the writer's */
    pthread_mutex_t lock;
    LIST(struct task *) to_gather;
    _Atomic int64_t gathered_ms; /* when there last was one to gather */
};

/* The writer's side. The task is borrowed until tasks_end_if_done says that it is done. */
void tasks_add(struct tasks *tasks, struct task *task);
bool tasks_have_work(const struct tasks *tasks);
void tasks_work(struct tasks *tasks, struct engine *engine);
/* Call it between commits. */
bool tasks_end_if_done(struct tasks *tasks, struct task *task, struct engine *engine);
void tasks_free(struct tasks *tasks);

/* The reading thread's side. False if no task had anything to gather. */
bool tasks_gather_one(struct tasks *tasks, struct engine *engine);
/* Whether another is likely to come soon, as the pieces of a load do. */
bool tasks_expect_more(const struct tasks *tasks);

void task_free(struct task *task);
