#include "base/json_write.h"
#include "query/status.h"
#include "server/service.h"
#include "server/trend.h"

static bool read_status(const struct reader *reader, void *context, struct buffer *out,
                        struct error *error)
{
    (void)context;
    struct store_status status;
    bool known = status_read(reader->store, &status, error);
    if (known)
        status_write_json(&status, out);
    status_free(&status);
    return known;
}

void answer_status(struct exchange *exchange)
{
    struct buffer *out = &exchange->body;
    struct folders folders = routes_folders(exchange);
    buffer_add_text(out, "{\"stores\":[");
    LIST_EACH (folder, folders.all) {
        json_write_comma(out);
        if (!routes_read(exchange, *folder, (struct reading){LANE_SURVEY, read_status, NULL}))
            break;
        out->size--; /* to add a member */
        json_write_text_member(out, "name", stores_name(*folder, &exchange->arena));
        buffer_add_byte(out, '}');
    }
    if (!exchange_is_refused(exchange))
        buffer_add_text(out, "]}");
    free(folders.all.items);
}

void answer_trend(struct exchange *exchange)
{
    trend_write_json(exchange->service->trend, &exchange->body);
}

void answer_health(struct exchange *exchange)
{
    buffer_add_text(&exchange->body, "{\"alive\":true}");
}

static bool read_presence(const struct reader *reader, void *presence, struct buffer *out,
                          struct error *error)
{
    (void)out;
    *(enum presence *)presence = presence_read(reader->store);
    store_begin_read(reader->store);
    return db_commit(&reader->store->db, error);
}

/* Anyone may ask, so it names no path and no process. */
void answer_readiness(struct exchange *exchange)
{
    struct folders folders = routes_folders(exchange);
    const char *problem = folders.not_ready;
    for (size_t index = 0; !problem && index < folders.all.count; index++) {
        enum presence presence = WRITER_NONE;
        if (!readers_read(exchange->service->readers, folders.all.items[index],
                          (struct reading){LANE_HEALTH, read_presence, &presence}, &exchange->body,
                          &(struct error){0}))
            problem = "a store cannot be read; /v1/status says why";
        else if (presence == WRITER_PAUSED)
            problem = PAUSE_CAUSE;
    }
    if (problem)
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "%s", problem);
    else
        buffer_add_text(&exchange->body, "{\"ready\":true}");
    free(folders.all.items);
}
