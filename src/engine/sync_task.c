#include "engine/sync_task.h"

#include "engine/engine.h"

struct syncing {
    struct task task;
    struct sync_request request;
};

void sync_task_pack(struct buffer *out, const char *lu, bool force, char *const *iids, size_t count)
{
    buffer_add_string(out, lu);
    buffer_add_byte(out, force);
    for (size_t index = 0; index < count; index++)
        buffer_add_string(out, iids[index]);
}

static bool is_met(struct task *task, struct engine *engine)
{
    (void)engine;
    return ((struct syncing *)task)->request.done;
}

static void clean_up(struct task *task)
{
    free(((struct syncing *)task)->request.iids.items);
}

static struct task *open_sync(struct engine *engine, struct slice request, struct error *error)
{
    const struct lu *lu = staging_find_lu(engine->staging, take_string(&request), error);
    if (!lu)
        return NULL;
    struct syncing *syncing = memory_new(1, sizeof *syncing);
    syncing->task = (struct task){.is_settled = is_met, .clean_up = clean_up};
    syncing->request = (struct sync_request){.lu = lu, .force = take_byte(&request)};
    syncing->request.all = request.size == 0;
    while (request.size)
        LIST_ADD(syncing->request.iids, take_string(&request));
    syncer_add_request(engine->syncer, &syncing->request);
    return &syncing->task;
}

const struct task_kind sync_task = {"sync", open_sync};
