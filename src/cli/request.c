#include "cli/request.h"

#include "base/clock.h"
#include "base/log.h"
#include "cli/terminal.h"
#include "engine/pipeline.h"
#include "input/nothing.h"
#include "query/instances.h"
#include "query/sync_report.h"

#include <unistd.h>

enum {
    BUSY_TIMEOUT_MS = 10000,
    BUSY_PAUSE_US = 20000,
};

static bool sync_as_writer(const struct settings *settings, const struct staging *staging,
                           struct sync_request *request, struct error *error)
{
    struct engine_settings only_requests = settings->engine;
    only_requests.sync_mode = SYNC_OFF;
    struct pipeline pipeline = {.engine =
                                    engine_open(settings->store, staging, &only_requests, error)};
    if (!pipeline.engine)
        return false;
    pipeline.stop = terminal_catch_stop();
    pipeline.input = nothing_open();
    syncer_add_request(pipeline.engine->syncer, request);
    pipeline_run(&pipeline, error);
    pipeline.input->close(pipeline.input);
    engine_close(pipeline.engine);
    return request->done || FAIL(error, "stopped before the end; what is left stays due");
}

/* A writer that is starting or stopping has the lock and no socket, for a moment. */
static bool sync_somehow(const struct settings *settings, const struct staging *staging,
                         struct sync_request *request, struct error *error)
{
    for (int64_t deadline_ms = 0; !control_request(settings->store, request);
         usleep(BUSY_PAUSE_US)) {
        struct error attempt = {0};
        if (sync_as_writer(settings, staging, request, &attempt) && attempt.status == STATUS_OK)
            break;
        deadline_ms = deadline_ms ? deadline_ms : clock_steady_ms() + BUSY_TIMEOUT_MS;
        if (!attempt.busy || clock_steady_ms() > deadline_ms) {
            *error = attempt;
            return false;
        }
    }
    return true;
}

static void report_one(struct sync_report *report, const struct lu *lu, const char *iid,
                       struct error *error)
{
    sync_report_read(report, lu, iid);
    const struct sync_state *state = &report->state;
    if (state->status == SYNC_FAILED)
        error_set(error, STATUS_FAILED, "%s %s: the sync failed: %s", lu->name, iid, state->reason);
    else if (instances_expect(report->store, lu, iid, error))
        log_write(state->status == SYNC_SOURCE_STALE ? LEVEL_WARNING : LEVEL_NOTE, "%s %s: %s%s%s",
                  lu->name, iid, sync_status_names[state->status], *state->reason ? ": " : "",
                  state->reason);
}

static void report_all(struct store *store, const struct lu *lu, struct error *error)
{
    struct sync_totals totals = {0};
    struct arena arena = {0};
    sync_totals_read(store, lu, &totals, &arena);
    int64_t instances = counts_get(&store->db, COUNT_INSTANCES, lu->root->id);
    log_write(LEVEL_NOTE, "%s: went through %s instance%s", lu->name,
              terminal_number(instances).text, terminal_plural(instances));
    LIST_EACH (group, totals.groups)
        log_write(LEVEL_NOTE, "  %s %s: %s", terminal_number(group->instances).text,
                  sync_status_names[group->status], group->reason);
    if (totals.by_status[SYNC_FAILED])
        error_set(error, STATUS_FAILED, "%s: syncs that failed: %s", lu->name,
                  terminal_number(totals.by_status[SYNC_FAILED]).text);
    free(totals.groups.items);
    arena_free(&arena);
}

bool request_sync(const struct settings *settings, const char *lu, char *const *iids, size_t count,
                  struct error *error)
{
    struct store *store = store_open_reader(settings->store, error);
    struct staging *given =
        store && settings->staging ? staging_load(settings->staging, error) : NULL;
    const struct staging *staging = given ? given : store ? store->staging : NULL;
    struct sync_request request = {.force = settings->mode == SYNC_FORCE, .all = count == 0};
    request.lu = error->status == STATUS_OK && staging ? staging_find_lu(staging, lu, error) : NULL;
    for (size_t index = 0; index < count; index++)
        LIST_ADD(request.iids, iids[index]);

    if (request.lu &&
        (settings->mode == SYNC_OFF || sync_somehow(settings, staging, &request, error))) {
        struct sync_report report = {.store = store};
        store_begin_read(store);
        LIST_EACH (iid, request.iids)
            report_one(&report, request.lu, *iid, error);
        if (request.all)
            report_all(store, request.lu, error);
        sync_report_free(&report);
        db_commit(&store->db, error);
    }
    free(request.iids.items);
    staging_free(given);
    store_close(store);
    return error->status == STATUS_OK;
}
