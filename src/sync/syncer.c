#include "sync/syncer.h"

#include "base/clock.h"
#include "base/iid.h"
#include "base/key.h"
#include "sync/runner.h"
#include "sync/tracer.h"

const char *const sync_mode_names[] = {"on", "off", "force", NULL};

enum {
    MAX_OPEN_FETCHES = 256, /* of one LU */
    WAKES_AT_ONCE = 2000,
};

struct unit {
    struct runner runner;
    bool has_due;
    struct buffer resume; /* the key from which to go on, so that every instance gets its turn */
    int laps_wanted;      /* by a request for all: how often the end must yet be reached */
};

struct syncer {
    struct store *store;
    struct fetcher *fetcher;
    enum sync_mode mode;
    struct interest interest;
    struct unit *units; /* by LU */
    size_t unit_count;
    struct tracer tracer;
    LIST(struct sync_request *) requests;
    int64_t next_wake_ms; /* or 0 */
    int64_t stopped_ms;   /* or 0 */
    struct buffer key;
};

#define EACH_ACTIVE_UNIT(unit, syncer)                                                             \
    for (struct unit * (unit) = (syncer)->units; (unit) < (syncer)->units + (syncer)->unit_count;  \
         (unit)++)                                                                                 \
        if ((unit)->runner.program.is_active)

/* ---- Opening ---- */

static void adopt_program(struct syncer *syncer, const struct program *program)
{
    static const char *const erasures[] = {"DELETE FROM _due WHERE c0 = ?",
                                           "DELETE FROM _sync WHERE c0 = ?",
                                           "DELETE FROM _fired WHERE c0 = ?"};
    struct db *db = &syncer->store->db;
    int64_t lu = (int64_t)program->lu->id;
    int64_t signature = (int64_t)program->signature;
    if (db_integer(db, db_query(db, "SELECT signature FROM _program WHERE lu = ?", "i", lu)) ==
        signature)
        return;
    DB_RUN(db, "REPLACE INTO _program VALUES (?, ?, ?)", "iii", lu, signature,
           (int64_t)program->extracts);
    if (program->is_active)
        agenda_mark_all(&syncer->store->agenda, program->lu, SIGNAL_WAKE);
    for (size_t index = 0; !program->is_active && index < COUNT_OF(erasures); index++)
        DB_RUN(db, erasures[index], "i", lu);
}

/* Marks the instances that a query finds, by LU and IID. */
static void mark_found(struct syncer *syncer, size_t signal, sqlite3_stmt *query)
{
    struct store *store = syncer->store;
    while (db_step(&store->db, query)) {
        const struct lu *lu =
            store->staging->lus.items[(size_t)sqlite3_column_int64(query, 0) % syncer->unit_count];
        agenda_mark(&store->agenda, lu, iid_as_key(&syncer->key, db_column_bytes(query, 1)),
                    signal);
    }
}

/* A one-off `sync` that is given no connections must not look like a change of the project. */
static bool can_extract(const struct syncer *syncer, const struct lu *lu)
{
    struct db *db = &syncer->store->db;
    return fetcher_has_connection(syncer->fetcher, lu->connection) ||
           (syncer->mode == SYNC_OFF &&
            db_integer(db, db_query(db, "SELECT extracts FROM _program WHERE lu = ?", "i",
                                    (int64_t)lu->id)));
}

static void declare_interest(struct syncer *syncer, const struct program *program)
{
    struct interest *interest = &syncer->interest;
    bits_add_all(&interest->tables, &program->watched);
    interest->references_by_lu[program->lu->id] = program->watched;
    if (program->is_active)
        bits_add(&interest->roots, table_signal(program->lu->root));
    LIST_EACH (table, syncer->store->staging->tables)
        if ((*table)->lu == program->lu && tracer_serves(program, syncer->store))
            bits_add(&interest->orphans, table_signal(*table));
}

static void find_next_wake(struct syncer *syncer)
{
    struct db *db = &syncer->store->db;
    syncer->next_wake_ms = db_integer(
        db, db_query(db, "SELECT min(wake_ms) FROM _sync WHERE wake_ms IS NOT NULL", ""));
}

struct syncer *syncer_open(struct store *store, struct fetcher *fetcher, enum sync_mode mode,
                           struct error *error)
{
    struct db *db = &store->db;
    struct syncer *syncer = memory_new(1, sizeof *syncer);
    *syncer = (struct syncer){.store = store, .fetcher = fetcher, .mode = mode};
    syncer->tracer = (struct tracer){.store = store, .fetcher = fetcher};
    syncer->unit_count = store->staging->lus.count;
    syncer->units = memory_new(syncer->unit_count, sizeof *syncer->units);
    syncer->interest.references_by_lu = memory_new(syncer->unit_count, sizeof(struct bits));
    DB_RUN(db, "BEGIN IMMEDIATE", "");
    LIST_EACH (lu, store->staging->lus) {
        struct runner *runner = &syncer->units[(*lu)->id].runner;
        if (!runner_open(runner, store, fetcher, *lu, can_extract(syncer, *lu), error))
            break;
        declare_interest(syncer, &runner->program);
        adopt_program(syncer, &runner->program);
        /* What went wrong, or was waited for, may have been put right since the last run. */
        mark_found(syncer, SIGNAL_REQUESTED,
                   db_query(db, "SELECT c0, c1 FROM _sync WHERE c0 = ? AND c3 > ?", "ii",
                            (int64_t)(*lu)->id, (int64_t)SYNC_HELD));
    }
    agenda_finish(&store->agenda);
    store->agenda.has_due = db_integer(db, db_query(db, "SELECT 1 FROM _due", ""));
    store->agenda.has_traces = db_integer(db, db_query(db, "SELECT 1 FROM _trace", ""));
    find_next_wake(syncer);
    if (error->status == STATUS_OK && db_commit(db, error))
        return syncer;
    syncer_close(syncer);
    return NULL;
}

void syncer_close(struct syncer *syncer)
{
    if (!syncer)
        return;
    for (size_t id = 0; id < syncer->unit_count; id++) {
        runner_close(&syncer->units[id].runner);
        buffer_free(&syncer->units[id].resume);
    }
    tracer_free(&syncer->tracer);
    buffer_free(&syncer->key);
    free(syncer->requests.items);
    free(syncer->interest.references_by_lu);
    free(syncer->units);
    free(syncer);
}

const struct interest *syncer_interest(const struct syncer *syncer)
{
    return &syncer->interest;
}

void syncer_add_request(struct syncer *syncer, struct sync_request *request)
{
    LIST_ADD(syncer->requests, request);
}

void syncer_stop_clock(struct syncer *syncer, bool stopped)
{
    if (!stopped || !syncer->stopped_ms)
        syncer->stopped_ms = stopped ? clock_wall_ms() : 0;
}

/* ---- What there is to do ---- */

static bool has_room(const struct syncer *syncer, const struct unit *unit)
{
    const struct program *program = &unit->runner.program;
    return !program->reads_source ||
           fetcher_count_open(syncer->fetcher, program->lu) < MAX_OPEN_FETCHES;
}

static bool may_drain(const struct syncer *syncer, const struct unit *unit)
{
    return (syncer->mode != SYNC_OFF && (unit->has_due || syncer->store->agenda.has_due)) ||
           unit->laps_wanted;
}

static bool has_timers_due(const struct syncer *syncer)
{
    return syncer->mode != SYNC_OFF && syncer->next_wake_ms &&
           syncer->next_wake_ms <= (syncer->stopped_ms ? syncer->stopped_ms : clock_wall_ms());
}

static bool is_unstarted(const struct sync_request *request)
{
    return request->started < (request->all ? 1 : request->iids.count);
}

bool syncer_has_work(struct syncer *syncer)
{
    bool has_backlog = false;
    EACH_ACTIVE_UNIT (unit, syncer) {
        has_backlog |= may_drain(syncer, unit);
        if (may_drain(syncer, unit) && has_room(syncer, unit))
            return true;
    }
    LIST_EACH (request, syncer->requests)
        if (is_unstarted(*request) && has_room(syncer, &syncer->units[(*request)->lu->id]))
            return true;
    return fetcher_has_answer(syncer->fetcher) || (!has_backlog && has_timers_due(syncer)) ||
           (syncer->mode != SYNC_OFF && tracer_has_work(&syncer->tracer));
}

bool syncer_is_settled(struct syncer *syncer)
{
    return !syncer_has_work(syncer) && !fetcher_is_busy(syncer->fetcher) &&
           syncer->requests.count == 0;
}

/* ---- Doing it ---- */

static void finish(struct syncer *syncer, struct unit *unit)
{
    struct runner *runner = &unit->runner;
    runner_finish(runner);
    tree_finish(syncer->store->agenda.due);
    if (runner->earliest_wake_ms &&
        (!syncer->next_wake_ms || runner->earliest_wake_ms < syncer->next_wake_ms))
        syncer->next_wake_ms = runner->earliest_wake_ms;
    runner->earliest_wake_ms = 0;
}

static void note_for_feed(struct syncer *syncer, const struct unit *unit, struct slice iid)
{
    outbox_add_synced(&syncer->store->outbox, &syncer->store->db, unit->runner.program.lu, iid);
}

/* Takes the mark at the cursor, if `marked`, and syncs. `key` is the LU and the IID. */
static void sync_key(struct syncer *syncer, struct unit *unit, struct slice key, bool marked,
                     struct bits signals)
{
    struct tree *due = syncer->store->agenda.due;
    if (marked) {
        bits_add_packed(&signals, tree_bytes(due, 2));
        tree_delete(due, key);
    }
    if (syncer->mode == SYNC_FORCE)
        bits_add(&signals, SIGNAL_FORCE);
    struct slice iid = slice_from(key, key_prefix(key, 1).size);
    note_for_feed(syncer, unit, iid);
    runner_sync(&unit->runner, iid, &signals, clock_wall_ms());
}

/* Out of turn. */
static void sync_now(struct syncer *syncer, struct unit *unit, struct slice iid,
                     struct bits signals)
{
    struct agenda *agenda = &syncer->store->agenda;
    struct slice key =
        agenda_key(agenda, unit->runner.program.lu->id, iid_as_key(&syncer->key, iid));
    syncer->key.size = 0;
    buffer_add(&syncer->key, key);
    key = buffer_slice(&syncer->key);
    runner_prepare(&unit->runner);
    sync_key(syncer, unit, key, tree_seek(agenda->due, key, 2), signals);
    finish(syncer, unit);
}

static void bury_ended(struct syncer *syncer)
{
    struct agenda *agenda = &syncer->store->agenda;
    EACH_ACTIVE_UNIT (unit, syncer) {
        struct slice prefix = agenda_key(agenda, unit->runner.program.lu->id, slice_of(""));
        size_t prefix_size = prefix.size;
        runner_prepare(&unit->runner);
        for (bool more = tree_seek(agenda->ended, prefix, 1); more;
             more = tree_next(agenda->ended)) {
            struct slice iid = slice_from(tree_key(agenda->ended), prefix_size);
            note_for_feed(syncer, unit, iid);
            runner_bury(&unit->runner, iid);
        }
        finish(syncer, unit);
    }
    tree_finish(agenda->ended);
    DB_RUN(&syncer->store->db, "DELETE FROM _ended", "");
    agenda->has_ended = false;
}

static void take_answers(struct syncer *syncer)
{
    for (struct fetch *fetch; (fetch = fetcher_take_answer(syncer->fetcher));) {
        struct unit *unit = &syncer->units[fetch->lu->id];
        if (fetch->kind != FETCH_TRACE) {
            sync_now(syncer, unit, fetch->iid, (struct bits){0});
            continue;
        }
        tracer_take_answer(&syncer->tracer, fetch, &unit->runner);
        finish(syncer, unit);
    }
    agenda_finish(&syncer->store->agenda);
}

static void start_request(struct syncer *syncer, struct sync_request *request, int64_t deadline_ms)
{
    struct unit *unit = &syncer->units[request->lu->id];
    struct bits signals = {0};
    bits_add(&signals, SIGNAL_REQUESTED);
    bits_add(&signals, SIGNAL_WANTED);
    if (request->force)
        bits_add(&signals, SIGNAL_FORCE);
    if (!unit->runner.program.is_active) {
        request->started = SIZE_MAX;
    } else if (request->all && is_unstarted(request)) {
        agenda_mark_all(&syncer->store->agenda, request->lu, SIGNAL_REQUESTED);
        if (request->force)
            agenda_mark_all(&syncer->store->agenda, request->lu, SIGNAL_FORCE);
        agenda_finish(&syncer->store->agenda);
        unit->laps_wanted = unit->resume.size ? 2 : 1;
        request->started = 1;
    }
    while (is_unstarted(request) && has_room(syncer, unit)) {
        sync_now(syncer, unit, slice_of(request->iids.items[request->started++]), signals);
        if (clock_steady_ms() >= deadline_ms)
            break;
    }
}

static bool is_met(const struct syncer *syncer, const struct sync_request *request)
{
    if (is_unstarted(request))
        return false;
    if (request->all)
        return !syncer->units[request->lu->id].laps_wanted &&
               !fetcher_count_open(syncer->fetcher, request->lu);
    LIST_EACH (iid, request->iids)
        if (fetcher_find(syncer->fetcher, request->lu, slice_of(*iid), 0))
            return false;
    return true;
}

static void end_requests(struct syncer *syncer)
{
    size_t kept = 0;
    LIST_EACH (request, syncer->requests)
        if (!((*request)->done = is_met(syncer, *request)))
            syncer->requests.items[kept++] = *request;
    syncer->requests.count = kept;
}

static void drain(struct syncer *syncer, struct unit *unit, int64_t budget_ms)
{
    struct agenda *agenda = &syncer->store->agenda;
    int64_t deadline_ms = clock_steady_ms() + budget_ms;
    bool from_start = unit->resume.size == 0;
    runner_prepare(&unit->runner);
    bool more = from_start
                    ? tree_seek(agenda->due,
                                agenda_key(agenda, unit->runner.program.lu->id, slice_of("")), 1)
                    : tree_seek_from(agenda->due, buffer_slice(&unit->resume), 2, 1);
    for (bool has_time = true; more && has_time && has_room(syncer, unit);
         more = tree_next(agenda->due)) {
        sync_key(syncer, unit, tree_key(agenda->due), true, (struct bits){0});
        has_time = clock_steady_ms() < deadline_ms;
    }
    unit->resume.size = 0;
    if (more)
        buffer_add(&unit->resume, tree_key(agenda->due));
    else if (unit->laps_wanted)
        unit->laps_wanted--;
    unit->has_due = more || !from_start;
    finish(syncer, unit);
}

static void wake_timers(struct syncer *syncer)
{
    struct store *store = syncer->store;
    mark_found(syncer, SIGNAL_WAKE,
               db_query(&store->db,
                        "SELECT c0, c1 FROM _sync WHERE wake_ms <= ? ORDER BY wake_ms LIMIT ?",
                        "ii", syncer->stopped_ms ? syncer->stopped_ms : clock_wall_ms(),
                        (int64_t)WAKES_AT_ONCE));
    agenda_finish(&store->agenda);
}

void syncer_work(struct syncer *syncer, int64_t budget_ms, bool behind)
{
    struct agenda *agenda = &syncer->store->agenda;
    if (agenda->has_ended)
        bury_ended(syncer);
    if (fetcher_is_busy(syncer->fetcher))
        take_answers(syncer);
    LIST_EACH (request, syncer->requests)
        start_request(syncer, *request, clock_steady_ms() + budget_ms);
    bool wakes = has_timers_due(syncer);
    if (wakes)
        wake_timers(syncer);

    int64_t draining = 0;
    EACH_ACTIVE_UNIT (unit, syncer) {
        unit->has_due |= agenda->has_due;
        draining += may_drain(syncer, unit);
    }
    agenda->has_due = false;
    EACH_ACTIVE_UNIT (unit, syncer)
        if (draining && may_drain(syncer, unit))
            drain(syncer, unit, budget_ms / draining);
    if (wakes)
        find_next_wake(syncer);
    if (!behind && syncer->mode != SYNC_OFF && tracer_has_work(&syncer->tracer))
        tracer_ask(&syncer->tracer, &syncer->interest.orphans);
    end_requests(syncer);
}
