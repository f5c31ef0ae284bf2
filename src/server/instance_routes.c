#include "base/json_write.h"
#include "engine/control.h"
#include "engine/sync_task.h"
#include "query/sync_report.h"
#include "server/service.h"

enum {
    DEFAULT_PAGE = 100,
    MAX_PAGE = 10000,
    MAX_SYNCS = 64, /* each takes descriptors that the writer may need */
};

/* NULL if the request has been answered without one. */
static const char *folder_of_instance(struct exchange *exchange, const char *route)
{
    const struct stores *stores = &exchange->service->stores;
    struct place place =
        stores->locate(stores->context, exchange->name, exchange->iid, &exchange->arena);
    if (place.kind == PLACE_URL)
        answer_from(exchange, place.text, route);
    else if (place.kind == PLACE_NOT_READY)
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "%s", place.text);
    return place.kind == PLACE_FOLDER ? place.text : NULL;
}

static bool read_instance(const struct reader *reader, void *context, struct buffer *out,
                          struct error *error)
{
    const struct exchange *exchange = context;
    return instances_get(reader->instances, exchange->name, exchange->iid, out, error);
}

void answer_instance(struct exchange *exchange)
{
    const char *folder = folder_of_instance(exchange, "/v1/instances/");
    if (folder)
        routes_read(exchange, folder, (struct reading){LANE_LOOKUP, read_instance, exchange});
    exchange_tag(exchange);
}

static bool read_page(const struct reader *reader, void *page, struct buffer *out,
                      struct error *error)
{
    (void)out;
    return instances_list(reader->store, page, error);
}

void answer_instance_list(struct exchange *exchange)
{
    size_t limit = (size_t)exchange_number(exchange, "limit", DEFAULT_PAGE, 1, MAX_PAGE);
    struct iid_page page = {.lu = exchange->name,
                            .after = exchange_parameter(exchange, "after"),
                            .limit = limit + 1, /* to see whether there are more */
                            .arena = &exchange->arena};
    struct folders folders = routes_folders(exchange);
    if (folders.not_ready)
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "%s", folders.not_ready);
    LIST_EACH (folder, folders.all)
        routes_read(exchange, *folder, (struct reading){LANE_LOOKUP, read_page, &page});
    if (!exchange_is_refused(exchange)) {
        struct buffer *out = &exchange->body;
        buffer_add_text(out, "{\"iids\":[");
        for (size_t index = 0; index < page.iids.count && index < limit; index++) {
            json_write_comma(out);
            json_write_string(out, page.iids.items[index]);
        }
        buffer_add_text(out, "],\"next\":");
        if (page.iids.count > limit)
            json_write_string(out, page.iids.items[limit - 1]);
        else
            buffer_add_text(out, "null");
        buffer_add_byte(out, '}');
    }
    free(page.iids.items);
    free(folders.all.items);
}

static bool read_outcome(const struct reader *reader, void *context, struct buffer *out,
                         struct error *error)
{
    const struct exchange *exchange = context;
    struct store *store = reader->store;
    struct sync_report report = {.store = store};
    store_begin_read(store);
    const struct lu *lu = staging_find_lu(store->staging, exchange->name, error);
    if (lu)
        sync_report_read(&report, lu, exchange->iid);
    /* One whose extraction failed may not be here, and yet exist. */
    if (lu &&
        (report.state.status == SYNC_FAILED || instances_expect(store, lu, exchange->iid, error))) {
        buffer_add_byte(out, '{');
        json_write_text_member(out, "state", sync_status_names[report.state.status]);
        json_write_text_member(out, "reason", report.state.reason);
        buffer_add_byte(out, '}');
    }
    sync_report_free(&report);
    return db_commit(&store->db, error) && error->status == STATUS_OK;
}

void answer_sync(struct exchange *exchange)
{
    bool force = exchange_chooses_second(exchange, "mode", "on", "force");
    if (exchange_is_refused(exchange))
        return;
    const char *folder = folder_of_instance(exchange, "/v1/sync/");
    if (!folder)
        return;
    struct error error = {0};
    struct buffer request = {0};
    sync_task_pack(&request, exchange->name, force, (char *const *)&exchange->iid, 1);
    if (++exchange->service->syncs > MAX_SYNCS)
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "too many syncs are under way");
    else if (!control_request(folder, &sync_task, buffer_slice(&request), NULL, &error))
        exchange_refuse(exchange, MHD_HTTP_CONFLICT,
                        "the store has no writer; start `iidfinder run`, or use `iidfinder sync`");
    else if (error.status != STATUS_OK)
        exchange_fail(exchange, &error);
    exchange->service->syncs--;
    routes_read(exchange, folder, (struct reading){LANE_LOOKUP, read_outcome, exchange});
    buffer_free(&request);
}
