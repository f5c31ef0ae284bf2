/* The open connections, each with a deadline. libmicrohttpd's own timeout starts again at every
 * byte, so a client that trickles could keep a connection for ever. */
#pragma once

#include "base/memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

struct client {
    int socket;
    atomic_int_least64_t deadline_ms;
    size_t body_bytes; /* of the request in hand */
};

struct clients {
    int64_t limit_ms;
    pthread_mutex_t lock;
    LIST(struct client *) all;
};

struct client *clients_add(struct clients *clients, int socket);
/* Call it before the socket is closed. */
void clients_remove(struct clients *clients, struct client *client);
/* It is the client's turn: to send a whole request, or to take a whole answer. */
void clients_start_clock(const struct clients *clients, struct client *client);
void clients_stop_clock(struct client *client);
void clients_drop_late(struct clients *clients);
