#include "sync/runner.h"

#include "base/key.h"
#include "base/log.h"
#include "sql/compile.h"
#include "sql/streamed.h"
#include "store/layout.h"
#include "store/vitals.h"

enum {
    FIRST_BACK_OFF_MS = 1000,
    MAX_DOUBLINGS = 12, /* to a little over an hour */
    MAX_UNWRITTEN_BYTES = MIB,
    MAX_REASON_BYTES = 1000,
    LOGGED_FAILURES = 10,
};

bool runner_open(struct runner *runner, struct store *store, struct fetcher *fetcher,
                 const struct lu *lu, bool can_extract, struct error *error)
{
    struct tree_shape instances = layout_holdings(lu->root->route);
    size_t functions = store->staging->functions.count;
    runner->store = store;
    runner->fetcher = fetcher;
    runner->states = tree_open(&store->db, &layout_states);
    runner->instances = tree_open(&store->db, &instances);
    runner->entries = memory_new(lu->works.count, sizeof *runner->entries);
    runner->verdicts = memory_new(functions, sizeof *runner->verdicts);
    runner->has_run = memory_new(functions, sizeof *runner->has_run);
    return program_build(&runner->program, store->staging, lu, store->environment, can_extract,
                         error);
}

void runner_close(struct runner *runner)
{
    locals_close(runner->locals);
    sandbox_close(runner->sandbox);
    tree_close(runner->states);
    tree_close(runner->instances);
    program_free(&runner->program);
    sync_state_free(&runner->state);
    result_free(&runner->rows);
    arena_free(&runner->unwritten);
    buffer_free(&runner->key);
    buffer_free(&runner->iid_key);
    buffer_free(&runner->iid);
    buffer_free(&runner->held);
    free(runner->entries);
    free(runner->verdicts);
    free(runner->has_run);
}

static void compile_list(struct sandbox *sandbox, const struct function_list *list)
{
    LIST_EACH (function, list->all)
        compile_function(sandbox, *function);
}

void runner_prepare(struct runner *runner)
{
    struct store *store = runner->store;
    const struct lu *lu = runner->program.lu;
    if (runner->sandbox && streamed_are_current(runner->sandbox))
        return;
    struct sandbox *sandbox =
        sandbox_open(store->staging, lu, store, store->environment, &store->db.error);
    if (!sandbox)
        return;
    locals_close(runner->locals);
    sandbox_close(runner->sandbox);
    runner->sandbox = sandbox;
    LIST_EACH (step, runner->program.steps) {
        const struct work *work = step->work;
        if (work->function && !work->connection)
            compile_function(sandbox, work->function);
        for (size_t index = 0; index < work->method.decision_count; index++)
            compile_function(sandbox, work->method.decisions[index]);
    }
    LIST_EACH (table, store->staging->tables)
        if ((*table)->lu == lu)
            compile_list(sandbox, &(*table)->triggers);
    for (int hook = 0; hook < EVENT_HOOKS; hook++)
        compile_list(sandbox, &lu->events[hook]);
    runner->locals = locals_open(sandbox);
}

static void write_states(struct runner *runner)
{
    tree_finish(runner->states);
    arena_reset(&runner->unwritten);
}

static void save_times(struct runner *runner)
{
    LIST_EACH (function, runner->store->staging->functions) {
        struct routine *routine = &runner->sandbox->routines[(*function)->id];
        if (routine->runs)
            vitals_add(&runner->store->db, VITAL_FUNCTION,
                       arena_format(&runner->unwritten, "%s.%s", runner->program.lu->name,
                                    (*function)->name),
                       routine->runs, routine->elapsed_ns);
        routine->runs = routine->elapsed_ns = 0;
    }
}

void runner_finish(struct runner *runner)
{
    write_states(runner);
    tree_finish(runner->instances);
    tree_finish(runner->store->agenda.fired);
    if (runner->sandbox) {
        locals_finish(runner->locals);
        sandbox_rest(runner->sandbox);
        save_times(runner);
    }
}

bool runner_has_instance(struct runner *runner, struct slice iid)
{
    return tree_seek(runner->instances, iid, 1);
}

/* ---- State in and out ---- */

static void take_up(struct runner *runner, struct slice iid)
{
    runner->key.size = runner->iid_key.size = runner->iid.size = 0;
    buffer_add(&runner->iid_key, iid);
    buffer_add(&runner->key, agenda_key(&runner->store->agenda, runner->program.lu->id,
                                        buffer_slice(&runner->iid_key)));
    iid = buffer_slice(&runner->iid_key);
    struct value text = key_take(&iid, &runner->unwritten);
    buffer_add(&runner->iid, value_bytes(&text));
    sync_state_load(&runner->state, runner->states, buffer_slice(&runner->key));
}

/* Starts an attempt from what the store has. */
static void enter(struct runner *runner, const struct bits *signals)
{
    struct sandbox *sandbox = runner->sandbox;
    const struct staging *staging = runner->store->staging;
    locals_clear(runner->locals);
    sandbox_enter(sandbox, buffer_slice(&runner->iid), buffer_slice(&runner->iid_key),
                  runner->program.lu->timeout_ms);
    sandbox->scope.changed = *signals;
    sandbox->scope.first = !runner->state.synced;
    sandbox->scope.forced = bits_has(signals, SIGNAL_FORCE);
    sync_state_restore_globals(&runner->state, staging, sandbox->scope.globals);
    memset(runner->verdicts, 0, staging->functions.count * sizeof *runner->verdicts);
    memset(runner->has_run, 0, staging->functions.count * sizeof *runner->has_run);
    runner->step_changes = (struct bits){0};
    runner->held.size = 0;
    runner->source_problem = NULL;
    runner->is_waiting = false;
}

static void keep_results(struct runner *runner)
{
    locals_save(runner->locals);
    sync_state_keep_globals(&runner->state, runner->store->staging, runner->sandbox->scope.globals,
                            runner->store->environment);
}

static void save(struct runner *runner, enum sync_status status, const char *reason,
                 int64_t wake_ms)
{
    struct sync_state *state = &runner->state;
    struct slice text = {reason, strnlen(reason, MAX_REASON_BYTES)};
    while (text.size && (reason[text.size] & 0xc0) == 0x80)
        text.size--;
    state->status = status;
    state->reason = arena_copy(&runner->sandbox->scope.arena, text).data;
    state->wake_ms = wake_ms;
    sync_state_save(state, runner->states, buffer_slice(&runner->key), &runner->unwritten);
    if (wake_ms && (!runner->earliest_wake_ms || wake_ms < runner->earliest_wake_ms))
        runner->earliest_wake_ms = wake_ms;
    if (runner->unwritten.used > MAX_UNWRITTEN_BYTES)
        write_states(runner);
}

static void drop_fired(struct runner *runner)
{
    tree_delete_prefix(runner->store->agenda.fired, buffer_slice(&runner->key), 2);
}

static void forget(struct runner *runner)
{
    if (runner->state.stored)
        tree_delete(runner->states, buffer_slice(&runner->key));
    fetcher_release_instance(runner->fetcher, runner->program.lu, buffer_slice(&runner->iid));
}

/* ---- Outcomes ---- */

static void log_failure(struct runner *runner, const char *what, const char *problem)
{
    int64_t count = ++runner->failures_logged;
    if (count <= LOGGED_FAILURES || (count & (count - 1)) == 0)
        log_write(LEVEL_WARNING, "%s %s: %s: %s%s", runner->program.lu->name,
                  log_value(buffer_text(&runner->iid)), what, problem,
                  count < LOGGED_FAILURES ? "" : " (status counts those that are not logged)");
}

static int64_t back_off(struct runner *runner)
{
    unsigned failures = runner->state.failures++;
    return runner->now_ms +
           ((int64_t)FIRST_BACK_OFF_MS << (failures < MAX_DOUBLINGS ? failures : MAX_DOUBLINGS));
}

static void succeed(struct runner *runner)
{
    struct sync_state *state = &runner->state;
    int64_t wake_ms = steps_next_wake(runner);
    keep_results(runner);
    drop_fired(runner);
    state->synced = true;
    state->timed_out = false;
    state->pending = state->restructured = (struct bits){0};
    state->entries.count = 0;
    for (size_t index = 0; index < runner->program.steps.count; index++)
        LIST_ADD(state->entries, runner->entries[index]);
    if (runner->source_problem) {
        int64_t retry_ms = back_off(runner);
        log_failure(runner, "keeping the last good rows", runner->source_problem);
        save(runner, SYNC_SOURCE_STALE, runner->source_problem,
             wake_ms && wake_ms < retry_ms ? wake_ms : retry_ms);
    } else {
        state->failures = 0;
        save(runner, runner->held.size ? SYNC_HELD : SYNC_CURRENT, buffer_text(&runner->held),
             wake_ms);
    }
}

static void fail(struct runner *runner, const struct bits *signals, bool exists)
{
    struct sandbox *sandbox = runner->sandbox;
    const char *problem =
        arena_copy(&runner->unwritten, slice_of(sandbox->problem ? sandbox->problem : "")).data;
    runner->state.timed_out = sandbox->scope.timed_out;
    log_failure(runner, "the sync failed", problem);
    enter(runner, signals);
    if (exists && steps_fire_event(runner, ON_FAILED, problem)) {
        keep_results(runner);
        steps_leave_due(runner);
    } else if (exists) {
        log_failure(runner, "so did its event", sandbox->problem);
    }
    save(runner, SYNC_FAILED, problem, back_off(runner));
}

void runner_sync(struct runner *runner, struct slice iid, const struct bits *marked, int64_t now_ms)
{
    const struct lu *lu = runner->program.lu;
    struct sync_state *state = &runner->state;
    if (!runner->sandbox)
        return; /* it could not be opened, and the commit will fail */
    runner->now_ms = now_ms;
    take_up(runner, iid);
    bits_add_all(&state->pending, marked);
    struct bits signals = state->pending;
    bits_remove(&state->pending, SIGNAL_REQUESTED);
    bool exists = runner_has_instance(runner, buffer_slice(&runner->iid_key));
    if (!exists && !(bits_has(&signals, SIGNAL_WANTED) && runner->program.extracts)) {
        drop_fired(runner);
        forget(runner);
        return;
    }

    enter(runner, &signals);
    /* Each attempt would cost the stream a whole timeout, so changes do not cut this wait short. */
    if (state->timed_out && now_ms < state->wake_ms && !bits_has(&signals, SIGNAL_REQUESTED)) {
        save(runner, state->status, state->reason, state->wake_ms);
        return;
    }
    bool done = steps_run_all(runner, exists);
    if (done && !exists && runner->source_problem)
        done = sandbox_fail(runner->sandbox, "%s", runner->source_problem);
    if (done && !exists)
        forget(runner);
    else if (done)
        succeed(runner);
    else if (runner->is_waiting)
        save(runner, SYNC_WAITING, "for a source database", 0);
    else if (runner->sandbox->scope.skipped)
        save(runner, SYNC_SKIPPED, "by skip_sync()", now_ms + lu->retry_ms);
    else
        fail(runner, &signals, exists);
    if (!runner->is_waiting)
        fetcher_release_instance(runner->fetcher, lu, buffer_slice(&runner->iid));
    locals_clear(runner->locals);
}

void runner_bury(struct runner *runner, struct slice iid)
{
    static const struct bits no_signals = {0};
    if (!runner->sandbox)
        return;
    take_up(runner, iid);
    enter(runner, &no_signals);
    if (!steps_fire_event(runner, ON_DELETED, NULL))
        log_failure(runner, "its deleted event failed", runner->sandbox->problem);
    locals_clear(runner->locals);
    locals_erase(runner->locals);
    forget(runner);
}
