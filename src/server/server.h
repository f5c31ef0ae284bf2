/* The HTTP API, the metrics and the console, as docs/http.md describes them. The server only reads
 * stores, through connections of its own, so it is the same in the writer's process or beside it.
 * Each client's connection has a thread: a slow request delays no other. */
#pragma once

#include "base/error.h"
#include "server/stores.h"

struct server_settings {
    const char *listen;
    const char *token_file;
    const char *tls_certificate, *tls_key;
    const char *host_names; /* besides loopback's, separated by commas */
    int64_t read_limit_ms, client_limit_ms;
    int64_t max_connections;
};

extern const struct server_settings server_defaults;

/* NULL on failure. Logs the address. What `settings` points to is borrowed. */
struct server *server_start(const struct server_settings *settings, struct stores stores,
                            struct error *error);
/* Waits for the requests in hand, so stop the writer first, as a sync waits for it. */
void server_stop(struct server *server);
/* Such as "http://127.0.0.1:8470", with the port that was picked for port 0. */
const char *server_url(const struct server *server);
