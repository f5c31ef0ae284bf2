/* Rows that are not where someone expects them. Each request is of one store. */
#include "base/number.h"
#include "query/dead_letters.h"
#include "query/explain.h"
#include "query/orphans.h"
#include "server/service.h"

enum {
    DEFAULT_PAGE = 100,
    MAX_ORPHAN_GROUPS = 1000,
    KEYS_OF_ORPHAN_GROUP = 5,
    SHOWN_LETTER_BYTES = 256 * KIB,
};

static void read_chosen_store(struct exchange *exchange, struct reading reading)
{
    const char *name = exchange_parameter(exchange, "store");
    struct folders folders = routes_folders(exchange);
    const char *chosen = !name && folders.all.count == 1 ? folders.all.items[0] : NULL;
    LIST_EACH (folder, folders.all)
        if (name && strcmp(name, stores_name(*folder, &exchange->arena)) == 0)
            chosen = *folder;
    if (chosen)
        routes_read(exchange, chosen, reading);
    else if (folders.not_ready)
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "%s", folders.not_ready);
    else
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST,
                        "store must be one of the names in /v1/status");
    free(folders.all.items);
}

static bool read_explanation(const struct reader *reader, void *request, struct buffer *out,
                             struct error *error)
{
    return explain_write_json(reader->store, request, out, error);
}

void answer_explanation(struct exchange *exchange)
{
    const char *key = exchange_parameter(exchange, "key");
    struct explain_request request = {
        .table = exchange_parameter(exchange, "table"),
        .key = &key,
        .key_words = 1,
        .after = exchange_parameter(exchange, "after"),
        .limit =
            exchange_number(exchange, "limit", DEFAULT_EXPLAINED_PATHS, 1, MAX_EXPLAINED_PATHS),
    };
    if (request.table && key)
        read_chosen_store(exchange, (struct reading){LANE_SURVEY, read_explanation, &request});
    else
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, "give both table and key");
}

struct orphans_request {
    const char *table;
    enum orphan_order order;
    size_t limit;
};

static bool read_orphans(const struct reader *reader, void *context, struct buffer *out,
                         struct error *error)
{
    const struct orphans_request *request = context;
    struct orphan_groups groups = {0};
    store_begin_read(reader->store);
    if (orphans_read(reader->store, request->table, request->order, request->limit, &groups,
                     error)) {
        buffer_add_text(out, "{\"groups\":");
        orphans_write_json(reader->store, &groups, KEYS_OF_ORPHAN_GROUP, out);
        buffer_add_byte(out, '}');
    }
    orphans_free(&groups);
    return db_commit(&reader->store->db, error);
}

void answer_orphans(struct exchange *exchange)
{
    struct orphans_request request = {
        .table = exchange_parameter(exchange, "table"),
        .order = exchange_chooses_second(exchange, "order", "most", "oldest") ? ORPHANS_OLDEST_FIRST
                                                                              : ORPHANS_MOST_FIRST,
        .limit = (size_t)exchange_number(exchange, "limit", DEFAULT_PAGE, 1, MAX_ORPHAN_GROUPS),
    };
    read_chosen_store(exchange, (struct reading){LANE_SURVEY, read_orphans, &request});
}

struct letters_request {
    struct letter_filter filter;
    int64_t limit;
};

static bool read_letters(const struct reader *reader, void *context, struct buffer *out,
                         struct error *error)
{
    const struct letters_request *request = context;
    return dead_letters_list(reader->store, &request->filter, request->limit, out, error);
}

void answer_dead_letters(struct exchange *exchange)
{
    struct letters_request request = {
        .filter = {.after = exchange_number(exchange, "after", 0, 0, INT64_MAX),
                   .origin = exchange_parameter(exchange, "origin"),
                   .reason = exchange_parameter(exchange, "reason")},
        .limit = exchange_number(exchange, "limit", DEFAULT_PAGE, 1, MAX_LETTERS_LISTED),
    };
    read_chosen_store(exchange, (struct reading){LANE_SURVEY, read_letters, &request});
}

static bool read_letter(const struct reader *reader, void *id, struct buffer *out,
                        struct error *error)
{
    return dead_letters_show(reader->store, *(int64_t *)id, SHOWN_LETTER_BYTES, out, error);
}

void answer_dead_letter(struct exchange *exchange)
{
    int64_t id;
    if (number_parse_integer(slice_of(exchange->name), &id))
        read_chosen_store(exchange, (struct reading){LANE_SURVEY, read_letter, &id});
    else
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, "a dead letter's id is a whole number");
}
