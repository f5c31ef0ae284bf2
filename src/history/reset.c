#include "history/reset.h"

#include "engine/engine.h"
#include "store/backfill.h"
#include "store/history.h"
#include "store/layout.h"
#include "store/row.h"

#include <inttypes.h>

enum {
    ROWS_SAMPLED = 1000
};

/* Without positions, a key change or truncate that is read again cannot be told from a new one.
 * Flattened rows have neither, and no upstream. */
static bool lacks_positions(struct store *store, const struct source *source)
{
    size_t width = store_width(store, source);
    struct tree_shape shape = layout_rows(source, width);
    struct tree *rows = tree_open(&store->db, &shape);
    struct row row = {.values = memory_new(width, sizeof *row.values)};
    bool lacks = false;
    bool more = tree_seek(rows, slice_of(""), 0);
    for (int seen = 0; more && seen < ROWS_SAMPLED; seen++, more = tree_next(rows)) {
        row_read(rows, &row, width);
        lacks |=
            row.stamp.upstream != NO_UPSTREAM && !row.stamp.has_position && !row.stamp.snapshot;
    }
    free(row.values);
    tree_close(rows);
    return lacks;
}

static bool plan_rewind(struct moves *moves, struct store *store, const struct source *source,
                        struct move move, bool is_whole, struct error *error)
{
    int64_t floor = backfill_floor(&store->db, source->id, move.topic, move.partition);
    if (move.to < floor && !is_whole)
        return FAIL(error,
                    "%s[%" PRId32 "] cannot go back before offset %" PRId64
                    " for %s, as that would "
                    "bring back the rows that a sweep removed",
                    move.topic, move.partition, floor, source->pattern);
    move.to = move.to < floor ? floor : move.to;
    if (move.to >= move.from)
        return true;
    if (source->keyless)
        return FAIL(
            error,
            "%s has no key, so a row that is read again could be there twice; load it instead",
            source->pattern);
    if (!is_whole && lacks_positions(store, source))
        return FAIL(
            error,
            "the messages of %s have no source positions, so reading only some of them again "
            "could leave wrong rows; reset the whole topic --to earliest",
            source->pattern);
    LIST_ADD(moves->all, move);
    return true;
}

bool reset_plan(struct moves *moves, struct store *store, const struct catalog *catalog,
                const struct partition *partition, const struct source *only, int64_t offset,
                bool is_whole, struct error *error)
{
    int64_t next = partition_next(partition);
    struct move move = {partition->topic, partition->number, EVERY_SOURCE, next, offset};
    if (!only && offset > (next == NO_OFFSET ? 0 : next)) {
        LIST_ADD(moves->all, move);
        return true;
    }
    move.to = offset < next ? offset : next;
    LIST_EACH (source, store->staging->sources) {
        const struct backfill *backfill = partition_backfill(partition, (*source)->id);
        if ((only && only != *source) ||
            !(backfill || history_topic_feeds(catalog, *source, partition->topic)))
            continue;
        move.source = (*source)->id;
        move.from = backfill ? backfill->next : next;
        if (move.to > move.from && (only || !is_whole))
            LIST_ADD(moves->all, move);
        else if (move.to < move.from && !plan_rewind(moves, store, *source, move, is_whole, error))
            return false;
    }
    return true;
}

/* ---- The task ---- */

struct resetting {
    struct task task;
    struct moves moves;
    size_t gives_up_files; /* 1 + a source, or 0 */
};

void reset_pack(struct buffer *out, const struct moves *moves, const struct source *gives_up_files)
{
    buffer_add_varint(out, gives_up_files ? gives_up_files->id + 1 : 0);
    LIST_EACH (move, moves->all) {
        buffer_add_string(out, move->topic);
        buffer_add_signed(out, move->partition);
        buffer_add_signed(out, (int64_t)move->source);
        buffer_add_signed(out, move->from);
        buffer_add_signed(out, move->to);
    }
}

static void give_up_files(struct offsets *offsets, size_t source)
{
    LIST_EACH (file, offsets->files) {
        file->moved |= bits_has(&file->lacking, source);
        bits_remove(&file->lacking, source);
    }
    LIST_ADD(offsets->gaps, (struct gap){source, "", "its back-fill from files was given up"});
}

/* The offsets are the reading thread's. */
static void skip_forward(struct task *task, struct engine *engine)
{
    const struct resetting *resetting = (struct resetting *)task;
    struct offsets *offsets = &engine->offsets;
    offsets_take_requests(offsets);
    LIST_EACH (move, resetting->moves.all)
        if (move->to > move->from)
            offsets_skip(offsets,
                         offsets_partition(offsets, slice_of(move->topic), move->partition),
                         move->source, move->to);
    if (resetting->gives_up_files)
        give_up_files(offsets, resetting->gives_up_files - 1);
}

static bool go_back(struct task *task, struct engine *engine)
{
    LIST_EACH (move, ((struct resetting *)task)->moves.all)
        if (move->to < move->from)
            backfill_request(&engine->store->db, move->source, move->topic, move->partition,
                             move->to);
    return true;
}

static void clean_up(struct task *task)
{
    free(((struct resetting *)task)->moves.all.items);
}

static struct task *open_reset(struct engine *engine, struct slice request, struct error *error)
{
    (void)engine;
    (void)error;
    struct resetting *resetting = memory_new(1, sizeof *resetting);
    resetting->task = (struct task){.gather = skip_forward, .work = go_back, .clean_up = clean_up};
    resetting->gives_up_files = take_varint(&request);
    while (request.size) {
        struct move *move =
            LIST_ADD(resetting->moves.all, (struct move){.topic = take_string(&request)});
        move->partition = (int32_t)take_signed(&request);
        move->source = (size_t)take_signed(&request);
        move->from = take_signed(&request);
        move->to = take_signed(&request);
    }
    return &resetting->task;
}

const struct task_kind reset_task = {"reset", open_reset};
