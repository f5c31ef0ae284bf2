#include "sync/tracer.h"

#include "base/clock.h"
#include "base/iid.h"
#include "base/key.h"
#include "base/log.h"
#include "store/layout.h"
#include "store/linked.h"

enum {
    MAX_OPEN_TRACES = 64,
    MAX_LOOKS = 2000, /* in one commit */
    PAUSE_MS = 5000,
};

bool tracer_serves(const struct program *program, const struct store *store)
{
    struct value allowed =
        global_initial_value(store->staging->globals.items[0], store->environment);
    return program->extracts && (!program->steps.items[0].work->method.gates_source ||
                                 (value_is_integer(&allowed) && allowed.integer));
}

/* A pass over the traces starts only when the last is all answered, so none is asked twice. */
bool tracer_has_work(const struct tracer *tracer)
{
    return (tracer->resume.size ? tracer->open < MAX_OPEN_TRACES
                                : tracer->open == 0 && tracer->store->agenda.has_traces) &&
           clock_steady_ms() >= tracer->paused_ms;
}

/* The readers for one table's traces, which lie together. */
struct orphan_test {
    const struct table *table;
    struct tree *route;
    struct linked *rows;
};

static void close_test(struct orphan_test *test)
{
    tree_close(test->route);
    linked_close(test->rows);
}

static bool has_orphans(struct orphan_test *test, struct db *db, const struct table *table,
                        struct slice link)
{
    if (test->table != table) {
        struct tree_shape route = layout_route(table->route);
        close_test(test);
        *test =
            (struct orphan_test){table, tree_open(db, &route), linked_open_narrow(db, table, 0)};
    }
    return !tree_seek(test->route, link, table->link.count) && linked_first(test->rows, link);
}

static void ask_one(struct tracer *tracer, const struct table *table, struct slice key,
                    struct slice link)
{
    struct fetch *fetch = fetch_new(FETCH_TRACE, table->lu, table->lu->connection, slice_of(""));
    fetch->table = table;
    fetch->iid = arena_copy(&fetch->arena, key);
    while (link.size)
        result_add_value(&fetch->parameters, key_take(&link, &fetch->arena));
    fetcher_submit(tracer->fetcher, fetch);
    tracer->open++;
}

void tracer_ask(struct tracer *tracer, const struct bits *served)
{
    struct store *store = tracer->store;
    struct tree *traces = store->agenda.traces;
    struct orphan_test test = {0};
    bool from_start = tracer->resume.size == 0;
    store->agenda.has_traces &= !from_start;
    bool more = tree_seek_from(traces, buffer_slice(&tracer->resume), from_start ? 0 : 2, 0);
    for (int looks = 0; more && looks < MAX_LOOKS && tracer->open < MAX_OPEN_TRACES;
         looks++, more = tree_next(traces)) {
        const struct table *table =
            store->staging->tables
                .items[(size_t)tree_value(traces, 0).integer % store->staging->tables.count];
        if (bits_has(served, table_signal(table)) &&
            has_orphans(&test, &store->db, table, tree_bytes(traces, 1)))
            ask_one(tracer, table, tree_key(traces), tree_bytes(traces, 1));
        else
            tree_delete(traces, tree_key(traces));
    }
    tracer->resume.size = 0;
    if (more)
        buffer_add(&tracer->resume, tree_key(traces));
    close_test(&test);
    tree_finish(traces);
}

void tracer_take_answer(struct tracer *tracer, struct fetch *fetch, struct runner *runner)
{
    struct agenda *agenda = &tracer->store->agenda;
    if (fetch->problem) {
        if (!tracer->failed)
            log_write(LEVEL_WARNING, "cannot trace orphans of %s.%s, and will try again: %s",
                      fetch->lu->name, fetch->table->name, fetch->problem);
        tracer->paused_ms = clock_steady_ms() + PAUSE_MS;
        agenda->has_traces = true;
    } else {
        LIST_EACH (iid, fetch->rows.values)
            if (!runner_has_instance(runner, iid_as_key(&tracer->key, value_bytes(iid))))
                agenda_mark(agenda, fetch->lu, buffer_slice(&tracer->key), SIGNAL_WANTED);
        tree_delete(agenda->traces, fetch->iid);
    }
    tracer->failed = fetch->problem != NULL;
    tracer->open--;
    fetcher_release(tracer->fetcher, fetch);
}

void tracer_free(struct tracer *tracer)
{
    buffer_free(&tracer->resume);
    buffer_free(&tracer->key);
}
