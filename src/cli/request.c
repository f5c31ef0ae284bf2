#include "cli/request.h"

#include "base/log.h"
#include "cli/terminal.h"
#include "cli/writer.h"
#include "engine/sync_task.h"
#include "query/instances.h"
#include "query/sync_report.h"

const struct option_set sync_mode_options = {
    OPTION_SET({"mode", "MODE", OPTION_CHOICE,
                .help = "on (default), off, or force to run all that decisions allow",
                .words = sync_mode_names}),
    .size = sizeof(enum sync_mode)};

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
    const struct lu *unit = store ? staging_find_lu(store->staging, lu, error) : NULL;
    const enum sync_mode *mode = settings_of(settings, &sync_mode_options);
    struct buffer request = {0};
    sync_task_pack(&request, lu, *mode == SYNC_FORCE, iids, count);
    if (unit && (*mode == SYNC_OFF || writer_ask_once(settings, NULL, &sync_task,
                                                      buffer_slice(&request), NULL, error))) {
        struct sync_report report = {.store = store};
        store_begin_read(store);
        for (size_t index = 0; index < count; index++)
            report_one(&report, unit, iids[index], error);
        if (count == 0)
            report_all(store, unit, error);
        sync_report_free(&report);
        db_commit(&store->db, error);
    }
    buffer_free(&request);
    store_close(store);
    return error->status == STATUS_OK;
}
