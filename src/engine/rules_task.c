#include "engine/rules_task.h"

#include "engine/engine.h"
#include "rules/site.h"

struct patching {
    struct task task;
    struct slice request;
};

void rules_task_pack(struct buffer *out, const char *site, const char *topic, bool at_position,
                     const struct book *patch)
{
    buffer_add_string(out, site ? site : "");
    buffer_add_string(out, topic ? topic : "");
    buffer_add_byte(out, at_position);
    book_write(patch, out);
}

static void gather(struct task *task, struct engine *engine)
{
    struct slice request = ((struct patching *)task)->request;
    const char *site = take_string(&request);
    const char *topic = take_string(&request);
    bool at_position = take_byte(&request);
    struct book patch = {0};
    if (book_parse(&patch, "the patch", request, ADMIT_AS_HISTORY, &task->error) &&
        site_identify(engine->site, *site ? site : NULL, *topic ? topic : NULL, &task->error))
        site_patch(engine->site, &patch, at_position, engine->batch, &task->error);
    book_free(&patch);
}

static struct task *open_patching(struct engine *engine, struct slice request, struct error *error)
{
    (void)engine;
    (void)error;
    struct patching *patching = memory_new(1, sizeof *patching);
    *patching = (struct patching){{.gather = gather}, request};
    return &patching->task;
}

const struct task_kind rules_task = {"rules", open_patching};
