#include "history/resweep.h"

#include "base/hash.h"
#include "engine/engine.h"
#include "finder/sweep.h"
#include "store/backfill.h"
#include "store/history.h"
#include "store/layout.h"
#include "store/ledger.h"

#include <inttypes.h>

enum {
    CLOCK_SKEW_MS = 60 * 60 * 1000
};

/* ---- Which rows ---- */

/* A row that the snapshot has sent has the snapshot's position, or a newer one that made it stale.
 * A row that was inserted afterwards can have a lower one, but follows it in its partition. */
static bool is_unconfirmed(const struct resweep *plan, const struct row *row)
{
    if (plan->parts.all.count == 0)
        return row->commit <= plan->since;
    const struct snapshot_part *earliest = NULL;
    LIST_EACH (part, plan->parts.all) {
        const struct stamp *snapshot = &part->first.stamp;
        if (row->stamp.upstream != NO_UPSTREAM && row->stamp.upstream != snapshot->upstream)
            continue;
        if (row->stamp.upstream != NO_UPSTREAM && row->stamp.partition == snapshot->partition)
            return row->commit <= part->commit && stamp_is_older(&row->stamp, snapshot);
        earliest = earliest && earliest->commit <= part->commit ? earliest : part;
    }
    return earliest && row->commit <= earliest->commit &&
           (row->stamp.has_position ? stamp_is_truncated(&row->stamp, &earliest->first.stamp)
                                    : row->commit < earliest->commit);
}

int64_t resweep_count(const struct resweep *plan, struct store *store)
{
    size_t width = store_width(store, plan->source);
    struct tree_shape shape = layout_rows(plan->source, width);
    struct tree *rows = tree_open(&store->db, &shape);
    struct row row = {.values = memory_new(width, sizeof *row.values)};
    int64_t count = 0;
    for (bool more = tree_seek(rows, slice_of(""), 0); more; more = tree_next(rows)) {
        row_read(rows, &row, width);
        count += is_unconfirmed(plan, &row);
    }
    free(row.values);
    tree_close(rows);
    return count;
}

/* ---- Whether it is safe ---- */

static bool check_parts(const struct resweep *plan, const struct catalog *catalog,
                        struct error *error)
{
    for (uint32_t id = 1; id <= catalog->upstreams.count; id++) {
        const struct upstream *upstream = &catalog->upstreams.items[id - 1];
        bool has_ended = upstream->source != plan->source->id;
        LIST_EACH (part, plan->parts.all)
            has_ended |= part->first.stamp.upstream == id && part->has_ended;
        if (!has_ended)
            return FAIL(error,
                        "the store has not read the last row of a snapshot of %s; let the "
                        "consumer read on, and then sweep",
                        upstream->name);
    }
    return true;
}

/* The source's time of the earliest part, or 0. */
static int64_t began_ms(const struct resweep *plan)
{
    int64_t earliest_ms = plan->parts.all.count ? INT64_MAX : 0;
    LIST_EACH (part, plan->parts.all) {
        int64_t time_ms = part->first.stamp.has_time ? part->first.stamp.time_ms : 0;
        earliest_ms = time_ms < earliest_ms ? time_ms : earliest_ms;
    }
    return earliest_ms;
}

/* A gap that was found after a snapshot was taken may have had some of it. */
static bool check_gaps(const struct resweep *plan, struct store *store, struct error *error)
{
    int64_t commit = plan->parts.all.count ? INT64_MAX : plan->since;
    LIST_EACH (part, plan->parts.all)
        commit = part->commit < commit ? part->commit : commit;
    sqlite3_stmt *query = db_query(
        &store->db, "SELECT what FROM _gap WHERE source = ? AND (commit_number > ? OR at_ms > ?)",
        "iii", (int64_t)plan->source->id, commit,
        plan->parts.all.count ? began_ms(plan) : INT64_MAX);
    while (db_step(&store->db, query))
        error_set(
            error, STATUS_FAILED,
            "%s has not been sent whole since this gap: %s. Have the connector take a snapshot, "
            "or run `iidfinder load --overwrite`, and then sweep",
            plan->source->pattern, db_column_text(query, 0));
    return error->status == STATUS_OK;
}

static bool check_dead_letters(const struct resweep *plan, struct store *store,
                               const struct catalog *catalog, struct error *error)
{
    sqlite3_stmt *query = db_query(
        &store->db, "SELECT topic, min(id) FROM _dead_letter WHERE at_ms >= ? GROUP BY topic", "i",
        began_ms(plan) - CLOCK_SKEW_MS);
    while (db_step(&store->db, query))
        if (!*db_column_text(query, 0) ||
            history_topic_feeds(catalog, plan->source, db_column_text(query, 0)))
            error_set(error, STATUS_FAILED,
                      "dead letter %s may be a row of %s that the source still has; retry or drop "
                      "its topic's letters with `iidfinder dead-letters`, and then sweep",
                      db_column_text(query, 1), plan->source->pattern);
    return error->status == STATUS_OK;
}

static bool check_backfills(struct resweep *plan, struct store *store, struct error *error)
{
    struct offsets offsets = {0};
    ledger_load_offsets(&store->db, &offsets);
    const char *awaited =
        history_read(&store->db, &offsets, plan->source->id, &plan->arena).awaited;
    offsets_free(&offsets);
    return !awaited || FAIL(error, "%s has yet to be back-filled with %s; sweep after that",
                            plan->source->pattern, awaited);
}

/* Takes whichever came last: a load, or a snapshot. */
static bool find_evidence(struct resweep *plan, struct db *db, struct error *error)
{
    plan->parts = snapshots_find(db, plan->source, &plan->arena);
    plan->since = snapshots_find_load(db, plan->source);
    plan->is_load = plan->since >= 0;
    LIST_EACH (part, plan->parts.all)
        plan->is_load &= part->commit <= plan->since;
    if (plan->is_load)
        plan->parts.all.count = 0;
    return plan->is_load || plan->parts.all.count ||
           FAIL(error,
                "the store has seen no snapshot of %s, and no `iidfinder load --overwrite` of it "
                "from "
                "its database; if its rows were all sent again in another way, give --since",
                plan->source->pattern);
}

bool resweep_plan(struct resweep *plan, struct store *store, const struct source *source,
                  int64_t since, struct error *error)
{
    struct catalog catalog;
    store_load_catalog(store, &catalog);
    plan->source = source;
    plan->since = since;
    bool is_safe = (since >= 0 || find_evidence(plan, &store->db, error)) &&
                   (plan->parts.all.count == 0 || check_parts(plan, &catalog, error)) &&
                   check_gaps(plan, store, error) && check_backfills(plan, store, error) &&
                   (plan->is_load || check_dead_letters(plan, store, &catalog, error));
    catalog_free(&catalog);
    return db_ok(&store->db, error) && is_safe;
}

void resweep_free(struct resweep *plan)
{
    free(plan->parts.all.items);
    arena_free(&plan->arena);
}

/* ---- The task ---- */

struct sweeping {
    struct task task;
    struct resweep plan;
    struct sweep sweep;
    int64_t checked_at; /* the commit */
    bool has_floors;
};

static int64_t fingerprint(const struct resweep *plan)
{
    uint64_t hash = (uint64_t)plan->since;
    LIST_EACH (part, plan->parts.all)
        hash = hash_chain(hash, (uint64_t)part->commit);
    return (int64_t)hash;
}

void resweep_pack(struct buffer *out, const struct resweep *plan, int64_t since)
{
    buffer_add_varint(out, plan->source->id);
    buffer_add_signed(out, since);
    buffer_add_signed(out, fingerprint(plan));
}

static bool condemns(struct sweep *sweep, const struct row *row)
{
    const struct sweeping *sweeping = (void *)((char *)sweep - offsetof(struct sweeping, sweep));
    return is_unconfirmed(&sweeping->plan, row);
}

/* Messages from before the snapshot would bring the swept rows back. */
static void set_floors(const struct resweep *plan, struct db *db)
{
    backfill_set_floors(db, plan->source->id);
    LIST_EACH (part, plan->parts.all)
        if (part->first.offset != NO_OFFSET)
            backfill_lower_floor(db, plan->source->id, part->first.topic,
                                 part->first.stamp.partition, part->first.offset);
}

static bool sweep_slice(struct task *task, struct engine *engine)
{
    struct sweeping *sweeping = (struct sweeping *)task;
    struct db *db = &engine->store->db;
    bool is_done = finder_sweep(engine->finder, &sweeping->sweep);
    if (!sweeping->has_floors && (sweeping->sweep.removed || (is_done && sweeping->plan.is_load))) {
        set_floors(&sweeping->plan, db);
        sweeping->has_floors = true;
    }
    if (is_done) {
        DB_RUN(db, "DELETE FROM _gap WHERE source = ? AND commit_number <= ?", "ii",
               (int64_t)sweeping->plan.source->id, sweeping->checked_at);
        buffer_add_signed(&task->answer, sweeping->sweep.removed);
    }
    return is_done;
}

static void clean_up(struct task *task)
{
    resweep_free(&((struct sweeping *)task)->plan);
    buffer_free(&((struct sweeping *)task)->sweep.resume);
}

static struct task *open_sweep(struct engine *engine, struct slice request, struct error *error)
{
    const struct source *source =
        engine->staging->sources.items[take_varint(&request) % engine->staging->sources.count];
    struct sweeping *sweeping = memory_new(1, sizeof *sweeping);
    sweeping->task = (struct task){.work = sweep_slice, .clean_up = clean_up};
    sweeping->sweep = (struct sweep){.source = source, .condemns = condemns};
    sweeping->checked_at = engine->store->commit;
    if (resweep_plan(&sweeping->plan, engine->store, source, take_signed(&request), error) &&
        take_signed(&request) == fingerprint(&sweeping->plan))
        return &sweeping->task;
    error_set(error, STATUS_FAILED, "more of a snapshot of %s has just come; sweep again",
              source->pattern);
    task_free(&sweeping->task);
    return NULL;
}

const struct task_kind resweep_task = {"sweep", open_sweep};
