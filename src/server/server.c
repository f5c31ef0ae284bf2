#include "server/server.h"

#include "base/file.h"
#include "base/log.h"
#include "base/thread.h"
#include "server/address.h"
#include "server/clients.h"
#include "server/service.h"
#include "server/trend.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_PEM_BYTES = MIB,
    TICK_US = 100000,
    SLICE_NS = 300000,
};

const struct server_settings server_defaults = {
    .read_limit_ms = 2000,
    .client_limit_ms = 60000,
    .max_connections = 512,
};

struct server {
    struct service service;
    struct clients clients;
    struct MHD_Daemon *daemon;
    pthread_t keeper;
    atomic_bool stopping;
    const char *url;
    struct arena arena;
};

/* Since Linux 6.12, a thread with a short time slice runs sooner on waking, and no more in all. So
 * a request need not wait out the writer's slice. Threads inherit it from the one that starts them.
 */
static void ask_for_short_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_ns, deadline_ns, period_ns;
    } scheduling = {0};
    if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof scheduling, 0) != 0)
        return;
    scheduling.slice_ns = SLICE_NS;
    syscall(SYS_sched_setattr, 0, &scheduling, 0);
}

static void note_connection(void *context, struct MHD_Connection *connection, void **client,
                            enum MHD_ConnectionNotificationCode event)
{
    struct server *server = context;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        clients_remove(&server->clients, *client);
        return;
    }
    ask_for_short_slices();
    *client = clients_add(
        &server->clients,
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
}

/* A path is split before it is decoded, so that an encoded slash stays in its part. */
static size_t leave_encoded(void *context, struct MHD_Connection *connection, char *text)
{
    (void)context;
    (void)connection;
    return strlen(text);
}

static bool announces_large_body(const struct exchange *exchange)
{
    const char *length = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length && strtoull(length, NULL, 10) > MAX_HTTP_BODY_BYTES;
}

/* It is called for the head, for each piece of a body, and at the end. An answer before the end
 * closes the connection. */
static enum MHD_Result take_request(void *context, struct MHD_Connection *connection,
                                    const char *path, const char *method, const char *version,
                                    const char *piece, size_t *piece_size, void **has_head)
{
    (void)version;
    (void)piece;
    struct server *server = context;
    struct client *client =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    struct exchange exchange = {.connection = connection,
                                .service = &server->service,
                                .method = method,
                                .status = MHD_HTTP_OK,
                                .type = TYPE_OF_JSON};
    if (*piece_size) {
        client->body_bytes += *piece_size;
        *piece_size = 0;
        return client->body_bytes <= MAX_HTTP_BODY_BYTES ? MHD_YES : MHD_NO;
    }
    if (!*has_head && !announces_large_body(&exchange)) {
        *has_head = client;
        client->body_bytes = 0;
        return MHD_YES;
    }
    clients_stop_clock(client);
    if (*has_head)
        routes_answer(&exchange, path);
    else
        exchange_refuse(&exchange, MHD_HTTP_CONTENT_TOO_LARGE, "no request takes a body");
    clients_start_clock(&server->clients, client);
    server->service.answers[exchange.status / 100 % STATUS_CLASSES]++;
    return exchange_send(&exchange);
}

static void *keeper_main(void *argument)
{
    struct server *server = argument;
    struct service *service = &server->service;
    for (; !server->stopping; usleep(TICK_US)) {
        clients_drop_late(&server->clients);
        readers_close_idle(service->readers);
        trend_sample(service->trend, &service->stores, service->readers);
    }
    return NULL;
}

static void *read_pem(const char *path, struct arena *arena, struct error *error)
{
    struct buffer file = {0};
    const char *problem = file_read(path, MAX_PEM_BYTES, &file);
    if (!problem && !strstr(buffer_text(&file), "-----BEGIN "))
        problem = "it is not in PEM form";
    if (problem)
        error_set(error, STATUS_USAGE, "%s: cannot use it for TLS: %s", path, problem);
    const char *text = arena_copy(arena, buffer_slice(&file)).data;
    buffer_free(&file);
    return (void *)text;
}

static bool check_settings(struct server *server, const struct server_settings *settings,
                           struct address *address, struct error *error)
{
    struct access *access = &server->service.access;
    if (!settings->tls_certificate != !settings->tls_key)
        return FAIL_USAGE(error, "--tls-certificate and --tls-key go together");
    if (settings->read_limit_ms == 0 || settings->client_limit_ms == 0)
        return FAIL_USAGE(error, "--read-limit and --client-limit must be more than 0");
    if (!address_resolve(settings->listen, address, error) ||
        (settings->token_file &&
         !(access->token = access_read_token(settings->token_file, &server->arena, error))))
        return false;
    if (!address_is_loopback(address) && !access->token)
        return FAIL_USAGE(error,
                          "--listen %s is not loopback, so it needs --token-file; make one with: "
                          "openssl rand -hex 32 > token",
                          settings->listen);
    if (!address_is_loopback(address) && !settings->tls_key)
        log_write(LEVEL_WARNING, "without --tls-certificate, the token and rows go unencrypted");
    return true;
}

/* Clients must not be able to use up the descriptors that the writer needs. */
static unsigned connection_limit(const struct server_settings *settings)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    if ((rlim_t)settings->max_connections <= files.rlim_cur / 2)
        return (unsigned)settings->max_connections;
    log_write(LEVEL_WARNING, "taking at most %u connections, which is half of `ulimit -n`",
              (unsigned)(files.rlim_cur / 2));
    return (unsigned)(files.rlim_cur / 2);
}

static bool start_daemon(struct server *server, const struct server_settings *settings,
                         struct address *address, struct error *error)
{
    struct MHD_OptionItem tls[4] = {0}; /* MHD_OPTION_END */
    if (settings->tls_key) {
        tls[0] =
            (struct MHD_OptionItem){MHD_OPTION_HTTPS_MEM_CERT, 0,
                                    read_pem(settings->tls_certificate, &server->arena, error)};
        tls[1] = (struct MHD_OptionItem){MHD_OPTION_HTTPS_MEM_KEY, 0,
                                         read_pem(settings->tls_key, &server->arena, error)};
        tls[2] = (struct MHD_OptionItem){MHD_OPTION_HTTPS_PRIORITIES, 0,
                                         "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"};
    }
    int listener = error->status == STATUS_OK ? address_listen(address, error) : -1;
    if (listener < 0)
        return false;
    server->url = arena_format(&server->arena, "%s://%s", settings->tls_key ? "https" : "http",
                               address_text(address, &server->arena));
    server->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
            (settings->tls_key ? MHD_USE_TLS : 0),
        0, NULL, NULL, take_request, server, MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, connection_limit(settings), MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)MAX_HTTP_HEAD_BYTES, MHD_OPTION_NOTIFY_CONNECTION, note_connection, server,
        MHD_OPTION_UNESCAPE_CALLBACK, leave_encoded, NULL, MHD_OPTION_ARRAY, tls, MHD_OPTION_END);
    if (!server->daemon && settings->tls_key)
        return FAIL_USAGE(error, "cannot start TLS: %s must be the unencrypted key of %s",
                          settings->tls_key, settings->tls_certificate);
    return server->daemon || FAIL(error, "cannot start the server on %s", server->url);
}

struct server *server_start(const struct server_settings *settings, struct stores stores,
                            struct error *error)
{
    struct server *server = memory_new(1, sizeof *server);
    struct address address = {0};
    server->service.stores = stores;
    server->service.access.host_names = settings->host_names;
    server->service.readers = readers_new(settings->read_limit_ms);
    server->service.trend = trend_new();
    server->clients = (struct clients){settings->client_limit_ms, PTHREAD_MUTEX_INITIALIZER, {0}};
    if (!check_settings(server, settings, &address, error) ||
        !start_daemon(server, settings, &address, error)) {
        server_stop(server);
        return NULL;
    }
    thread_start(&server->keeper, keeper_main, server);
    log_write(LEVEL_NOTE, "listening on %s", server->url);
    return server;
}

void server_stop(struct server *server)
{
    if (!server)
        return;
    if (server->daemon) {
        server->stopping = true;
        MHD_stop_daemon(server->daemon);
        pthread_join(server->keeper, NULL);
    }
    trend_free(server->service.trend);
    readers_free(server->service.readers);
    free(server->clients.all.items);
    arena_free(&server->arena);
    free(server);
}

const char *server_url(const struct server *server)
{
    return server->url;
}
