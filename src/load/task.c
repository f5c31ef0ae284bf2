#include "load/task.h"

#include "base/clock.h"
#include "base/hash.h"
#include "batch/change.h"
#include "decode/decoder.h"
#include "engine/engine.h"
#include "staging/plan.h"
#include "store/snapshots.h"

enum {
    /* More than a piece waits between the look at what is forgotten and its commit. */
    FORGETTING_MARGIN_MS = 60 * 1000
};

struct loading {
    struct task task;
    struct load_request request;
    struct slice rows; /* packed */
};

static int64_t hash_plan(const struct staging *staging)
{
    struct buffer plan = {0};
    plan_describe(staging, &plan);
    uint64_t hash = hash_bytes(buffer_slice(&plan));
    buffer_free(&plan);
    return (int64_t)hash;
}

static void pack_mark(struct buffer *out, const struct load_mark *mark)
{
    buffer_add_sized(out, mark->place);
    buffer_add_signed(out, mark->rows);
    buffer_add_signed(out, mark->began);
    buffer_add_byte(out, mark->done);
}

static struct load_mark take_mark(struct slice *packed)
{
    struct load_mark mark = {.place = take_sized(packed)};
    mark.rows = take_signed(packed);
    mark.began = take_signed(packed);
    mark.done = take_byte(packed);
    return mark;
}

void load_request_pack(struct buffer *out, const struct staging *staging,
                       const struct load_request *request, const struct result *rows)
{
    int64_t plan = hash_plan(staging);
    buffer_add_signed(out, plan);
    buffer_add_varint(out, request->source->id);
    buffer_add_byte(out, request->step);
    buffer_add_signed(out, request->origin ^ plan); /* no mark outlasts a migration */
    buffer_add_signed(out, request->read_after);
    buffer_add_signed(out, request->truncates);
    buffer_add_signed(out, request->as_of_ms);
    buffer_add_byte(out, request->is_export);
    pack_mark(out, &request->mark);
    if (!rows)
        return;
    buffer_add_varint(out, rows->names.count);
    LIST_EACH (name, rows->names)
        buffer_add_string(out, *name);
    for (size_t row = 0; row < result_row_count(rows); row++)
        values_pack(out, result_row(rows, row), rows->names.count);
}

static void take_request(struct slice *packed, struct load_request *request)
{
    request->step = (enum load_step)take_byte(packed);
    request->origin = take_signed(packed);
    request->read_after = take_signed(packed);
    request->truncates = take_signed(packed);
    request->as_of_ms = take_signed(packed);
    request->is_export = take_byte(packed);
    request->mark = take_mark(packed);
}

struct load_start load_start_unpack(struct slice answer)
{
    struct load_start start = {.commit = take_signed(&answer)};
    start.truncates = take_signed(&answer);
    start.mark = take_mark(&answer);
    return start;
}

static void gather_rows(struct task *task, struct engine *engine)
{
    struct loading *loading = (struct loading *)task;
    const struct load_request *request = &loading->request;
    struct slice packed = loading->rows;
    struct result row = {0};
    size_t width = take_varint(&packed);
    while (row.names.count < width && packed.size)
        result_add_name(&row, take_string(&packed));
    LIST_EACH (name, engine->catalog.sources[request->source->id].columns)
        if (request->is_export && !request->source->keyless &&
            result_find_column(&row, *name) == row.names.count)
            result_add_name(&row, *name);
    while (row.values.count < row.names.count)
        result_add_value(&row, (struct value){.kind = VALUE_UNKNOWN});

    const char *problem = NULL;
    while (packed.size && !problem) {
        values_unpack(&packed, row.values.items, width);
        problem = decoder_load_row(engine->decoder, request->source, &row, 0, request->read_after,
                                   engine->batch);
    }
    if (problem)
        error_set(&task->error, STATUS_FAILED, "cannot load a row of %s: %s",
                  request->source->pattern, problem);
    result_free(&row);
}

static bool keep_mark(struct task *task, struct engine *engine)
{
    const struct load_request *request = &((struct loading *)task)->request;
    struct db *db = &engine->store->db;
    if (request->step == LOAD_END)
        loads_drop_mark(db, request->source, request->origin);
    else if (task->error.status == STATUS_OK)
        loads_save_mark(db, request->source, request->origin, &request->mark);
    if (request->step == LOAD_END)
        snapshots_end_load(db, request->source, request->origin);
    else if (!task->error.status && !request->is_export && request->read_after != READ_AT_ANY_TIME)
        snapshots_note_load(db, request->source, request->origin, request->mark.began,
                            request->mark.done);
    return true;
}

static void answer_start(struct task *task, struct store *store, const struct load_request *request)
{
    struct arena arena = {0};
    struct load_mark mark = loads_find_mark(&store->db, request->source, request->origin, &arena);
    buffer_add_signed(&task->answer, store->commit);
    buffer_add_signed(&task->answer, (int64_t)loads_hash_truncates(store, request->source));
    pack_mark(&task->answer, &mark);
    arena_free(&arena);
}

/* A piece is sent again if the writer went away before it answered. Rows with no key would then
 * be there twice. */
static bool is_repeat(struct store *store, const struct load_request *request)
{
    struct arena arena = {0};
    struct load_mark mark = loads_find_mark(&store->db, request->source, request->origin, &arena);
    arena_free(&arena);
    return mark.began == request->mark.began && mark.rows == request->mark.rows;
}

/* The merge can only keep a row out if it still knows of the delete or truncate that ended it. */
static bool can_judge(struct engine *engine, const struct load_request *request,
                      struct error *error)
{
    const struct source *source = request->source;
    int64_t horizon_ms =
        clock_wall_ms() - engine->settings.remember_deletes_ms + FORGETTING_MARGIN_MS;
    if (request->truncates != (int64_t)loads_hash_truncates(engine->store, source))
        return FAIL(error, "%s was truncated while it was being loaded; run the command again",
                    source->pattern);
    if (!loads_forgets_deletes(&engine->store->db, source, request->as_of_ms, horizon_ms))
        return true;
    return FAIL(error,
                "%s: these rows may be older than deletes that the store no longer remembers, and "
                "would bring those rows back; %s",
                source->pattern,
                request->is_export ? "make a new export, and give its age, as in --export-age 1h"
                                   : "raise --remember-deletes, and run the command again");
}

static struct task *open_load(struct engine *engine, struct slice packed, struct error *error)
{
    const struct staging *staging = engine->staging;
    bool same_plan = take_signed(&packed) == hash_plan(staging);
    size_t source = take_varint(&packed);
    if (!same_plan || source >= staging->sources.count) {
        error_set(error, STATUS_USAGE,
                  "the running writer has other tables than --staging has; leave that option out");
        return NULL;
    }
    struct load_request request = {.source = staging->sources.items[source]};
    take_request(&packed, &request);
    if (packed.size && is_repeat(engine->store, &request))
        packed.size = 0;
    if (packed.size && !can_judge(engine, &request, error))
        return NULL;
    struct loading *loading = memory_new(1, sizeof *loading);
    *loading = (struct loading){.request = request, .rows = packed};
    if (request.step == LOAD_BEGIN)
        answer_start(&loading->task, engine->store, &request);
    else
        loading->task.work = keep_mark;
    if (packed.size)
        loading->task.gather = gather_rows;
    return &loading->task;
}

const struct task_kind load_task = {"load", open_load};
