#include "server/assets.h"
#include "server/service.h"

struct endpoint {
    const char *method;
    const char *path;
    enum {
        NO_OPERANDS,
        THEN_NAME,
        THEN_NAME_AND_IID,
    } operands;
    enum audience audience;
    void (*answer)(struct exchange *exchange);
};

static const struct endpoint endpoints[] = {
    {"GET", "/v1/instances/", THEN_NAME_AND_IID, FOR_CLIENTS, answer_instance},
    {"GET", "/v1/instances/", THEN_NAME, FOR_CLIENTS, answer_instance_list},
    {"POST", "/v1/sync/", THEN_NAME_AND_IID, FOR_CLIENTS, answer_sync},
    {"GET", "/v1/explain", NO_OPERANDS, FOR_CLIENTS, answer_explanation},
    {"GET", "/v1/orphans", NO_OPERANDS, FOR_CLIENTS, answer_orphans},
    {"GET", "/v1/dead-letters", NO_OPERANDS, FOR_CLIENTS, answer_dead_letters},
    {"GET", "/v1/dead-letters/", THEN_NAME, FOR_CLIENTS, answer_dead_letter},
    {"GET", "/v1/status", NO_OPERANDS, FOR_CLIENTS, answer_status},
    {"GET", "/v1/trend", NO_OPERANDS, FOR_CLIENTS, answer_trend},
    {"GET", "/metrics", NO_OPERANDS, FOR_CLIENTS, answer_metrics},
    {"GET", "/healthz", NO_OPERANDS, FOR_ANYONE, answer_health},
    {"GET", "/readyz", NO_OPERANDS, FOR_ANYONE, answer_readiness},
};

static bool matches(const struct endpoint *endpoint, const char *path)
{
    if (!slice_starts_with(slice_of(path), slice_of(endpoint->path)))
        return false;
    const char *rest = path + strlen(endpoint->path);
    return endpoint->operands == (!*rest              ? NO_OPERANDS
                                  : strchr(rest, '/') ? THEN_NAME_AND_IID
                                                      : THEN_NAME);
}

/* The IID is all the rest of the path. Clients rewrite "." and ".." in a path, even if they are
 * encoded, so it may come as a parameter instead. */
static void take_operands(struct exchange *exchange, const char *rest)
{
    const char *slash = strchrnul(rest, '/');
    exchange->name = exchange_decode(exchange, (struct slice){rest, (size_t)(slash - rest)});
    if (*slash && !slash[1])
        exchange->iid = exchange_parameter(exchange, "iid");
    if (*slash && !exchange->iid)
        exchange->iid = exchange_decode(exchange, slice_of(slash + 1));
}

static bool check_method(struct exchange *exchange, const char *method)
{
    bool reads = strcmp(method, "GET") == 0;
    if (strcmp(exchange->method, method) == 0 || (reads && strcmp(exchange->method, "HEAD") == 0))
        return true;
    exchange->allow = reads ? "GET, HEAD" : method;
    return exchange_refuse(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "this path takes %s", method);
}

static void answer_asset(struct exchange *exchange, const char *path)
{
    const struct asset *asset = assets;
    while (asset->path && strcmp(asset->path, path) != 0)
        asset++;
    if (!asset->path) {
        exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, "there is no such path; see /openapi.yaml");
    } else if (check_method(exchange, "GET")) {
        exchange->type = asset->type;
        buffer_add(&exchange->body, asset->bytes);
    }
}

void routes_answer(struct exchange *exchange, const char *path)
{
    const struct access *access = &exchange->service->access;
    for (const struct endpoint *endpoint = endpoints; endpoint < endpoints + COUNT_OF(endpoints);
         endpoint++) {
        if (!matches(endpoint, path))
            continue;
        if (access_allows(access, exchange, endpoint->audience) &&
            check_method(exchange, endpoint->method) && endpoint->operands != NO_OPERANDS)
            take_operands(exchange, path + strlen(endpoint->path));
        if (!exchange_is_refused(exchange))
            endpoint->answer(exchange);
        return;
    }
    if (access_allows(access, exchange, FOR_ANYONE))
        answer_asset(exchange, path);
}

bool routes_read(struct exchange *exchange, const char *folder, struct reading reading)
{
    struct error error = {0};
    return !exchange_is_refused(exchange) &&
           (readers_read(exchange->service->readers, folder, reading, &exchange->body, &error) ||
            exchange_fail(exchange, &error));
}

struct folders routes_folders(struct exchange *exchange)
{
    const struct stores *stores = &exchange->service->stores;
    struct folders folders = {0};
    stores->list(stores->context, &folders, &exchange->arena);
    return folders;
}
