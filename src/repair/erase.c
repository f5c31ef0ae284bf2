#include "repair/erase.h"

#include "engine/engine.h"
#include "engine/erased_letters.h"
#include "finder/eraser.h"
#include "store/scrub.h"

#include <inttypes.h>

struct erasing {
    struct task task;
    const struct lu *lu;
    struct bits spared;
    struct slice iids;
};

void erase_task_pack(struct buffer *out, const char *lu, const char *spared, char *const *iids,
                     size_t count)
{
    buffer_add_string(out, lu);
    buffer_add_string(out, spared ? spared : "");
    for (size_t index = 0; index < count; index++)
        buffer_add_string(out, iids[index]);
}

static bool erase(struct task *task, struct engine *engine)
{
    const struct erasing *erasing = (struct erasing *)task;
    struct store *store = engine->store;
    struct erased_rows rows = {0};
    for (struct slice rest = erasing->iids; rest.size;) {
        const char *iid = take_string(&rest);
        finder_erase(engine->finder, erasing->lu, slice_of(iid), &erasing->spared, &rows);
        LIST_EACH (table, store->staging->tables)
            if ((*table)->lu == erasing->lu)
                DB_RUN(&store->db, "DELETE FROM _marks WHERE c0 = ? AND c1 = ?", "it",
                       (int64_t)(*table)->id, iid);
    }
    int64_t left = counts_get(&store->db, COUNT_DEAD_LETTERS, 0);
    int64_t letters = erased_letters_delete(finder_erasures(engine->finder), store);
    buffer_format(&task->answer,
                  "rows removed: %" PRId64 "; kept, as other LUs hold them: %" PRId64
                  "; dead letters removed: %" PRId64,
                  rows.removed, rows.kept, letters);
    if (left > letters)
        buffer_format(&task->answer, "; others, in which none of its keys could be found: %" PRId64,
                      left - letters);
    return true;
}

static bool scrub(struct task *task, struct engine *engine)
{
    scrub_if_requested(&engine->store->db, &task->error);
    return true;
}

static bool lift(struct task *task, struct engine *engine)
{
    const struct erasing *erasing = (struct erasing *)task;
    struct erasures *erasures = finder_erasures(engine->finder);
    for (struct slice rest = erasing->iids; rest.size;) {
        const char *iid = take_string(&rest);
        int64_t erasure =
            erasures_find(erasures, erasures_link_mark(erasures, erasing->lu->root, slice_of(iid)));
        if (erasure == NO_ERASURE)
            error_set(&task->error, STATUS_NO_INSTANCE, "%s \"%s\" is not erased",
                      erasing->lu->name, iid);
        else
            erasures_lift(erasures, erasure);
    }
    buffer_add_text(&task->answer, "later messages apply again; for the earlier rows, use load");
    return true;
}

static bool read_spared(const struct staging *staging, const char *list, struct erasing *erasing,
                        struct error *error)
{
    while (*(list += strspn(list, ", "))) {
        struct slice name = {list, strcspn(list, ", ")};
        const struct table *table = staging_find_table(staging, erasing->lu, name);
        if (!table || !table->parent)
            return FAIL_USAGE(error, "--keep: %s has no child table \"%.*s\"", erasing->lu->name,
                              SLICE_ARGS(name));
        bits_add(&erasing->spared, table_signal(table));
        list += name.size;
    }
    return true;
}

static struct task *open_task(struct engine *engine, struct slice request, struct task task,
                              struct error *error)
{
    struct erasing erasing = {task,
                              .lu = staging_find_lu(engine->staging, take_string(&request), error)};
    if (!erasing.lu || !read_spared(engine->staging, take_string(&request), &erasing, error))
        return NULL;
    erasing.iids = request;
    return memcpy(memory_new(1, sizeof erasing), &erasing, sizeof erasing);
}

static struct task *open_erase(struct engine *engine, struct slice request, struct error *error)
{
    return open_task(engine, request, (struct task){.work = erase, .is_settled = scrub}, error);
}

static struct task *open_lift(struct engine *engine, struct slice request, struct error *error)
{
    return open_task(engine, request, (struct task){.work = lift}, error);
}

const struct task_kind erase_task = {"erase", open_erase};
const struct task_kind lift_task = {"lift", open_lift};
