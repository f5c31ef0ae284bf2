#include "engine/tasks.h"

#include "base/clock.h"
#include "engine/engine.h"

enum {
    EXPECT_MORE_MS = 1000
};

static void begin_work(struct errand *arrival, struct store *store)
{
    (void)store;
    struct task *task = (struct task *)arrival;
    task->stage = task->work ? TASK_WORKING : TASK_SETTLING;
}

void tasks_add(struct tasks *tasks, struct task *task)
{
    LIST_ADD(tasks->all, task);
    task->arrival.run = begin_work;
    if (!task->gather) {
        begin_work(&task->arrival, NULL);
        return;
    }
    pthread_mutex_lock(&tasks->lock);
    LIST_ADD(tasks->to_gather, task);
    pthread_mutex_unlock(&tasks->lock);
    tasks->gathered_ms = clock_steady_ms();
}

bool tasks_have_work(const struct tasks *tasks)
{
    LIST_EACH (task, tasks->all)
        if ((*task)->stage == TASK_WORKING)
            return true;
    return false;
}

void tasks_work(struct tasks *tasks, struct engine *engine)
{
    LIST_EACH (task, tasks->all)
        if ((*task)->stage == TASK_WORKING && (*task)->work(*task, engine))
            (*task)->stage = TASK_SETTLING;
}

bool tasks_end_if_done(struct tasks *tasks, struct task *task, struct engine *engine)
{
    if (task->stage != TASK_SETTLING || (task->is_settled && !task->is_settled(task, engine)))
        return false;
    size_t kept = 0;
    LIST_EACH (other, tasks->all)
        if (*other != task)
            tasks->all.items[kept++] = *other;
    tasks->all.count = kept;
    return true;
}

void tasks_free(struct tasks *tasks)
{
    free(tasks->all.items);
    free(tasks->to_gather.items);
}

bool tasks_gather_one(struct tasks *tasks, struct engine *engine)
{
    struct task *task = NULL;
    pthread_mutex_lock(&tasks->lock);
    if (tasks->to_gather.count) {
        struct task **first = tasks->to_gather.items;
        task = *first;
        memmove(first, first + 1, --tasks->to_gather.count * sizeof(struct task *));
    }
    pthread_mutex_unlock(&tasks->lock);
    if (!task)
        return false;
    task->gather(task, engine);
    LIST_ADD(engine->batch->errands, &task->arrival);
    return true;
}

bool tasks_expect_more(const struct tasks *tasks)
{
    return tasks->gathered_ms && clock_steady_ms() - tasks->gathered_ms < EXPECT_MORE_MS;
}

void task_free(struct task *task)
{
    if (!task)
        return;
    if (task->clean_up)
        task->clean_up(task);
    buffer_free(&task->answer);
    free(task);
}
