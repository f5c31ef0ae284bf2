#include "server/clients.h"

#include "base/clock.h"

#include <sys/socket.h>

struct client *clients_add(struct clients *clients, int socket)
{
    struct client *client = memory_new(1, sizeof *client);
    client->socket = socket;
    clients_start_clock(clients, client);
    pthread_mutex_lock(&clients->lock);
    LIST_ADD(clients->all, client);
    pthread_mutex_unlock(&clients->lock);
    return client;
}

void clients_remove(struct clients *clients, struct client *client)
{
    pthread_mutex_lock(&clients->lock);
    LIST_EACH (each, clients->all)
        if (*each == client)
            *each = clients->all.items[--clients->all.count];
    pthread_mutex_unlock(&clients->lock);
    free(client);
}

void clients_start_clock(const struct clients *clients, struct client *client)
{
    client->deadline_ms = clock_steady_ms() + clients->limit_ms;
}

void clients_stop_clock(struct client *client)
{
    client->deadline_ms = INT64_MAX;
}

void clients_drop_late(struct clients *clients)
{
    int64_t now_ms = clock_steady_ms();
    pthread_mutex_lock(&clients->lock);
    LIST_EACH (client, clients->all)
        if (now_ms > (*client)->deadline_ms)
            shutdown((*client)->socket, SHUT_RDWR);
    pthread_mutex_unlock(&clients->lock);
}
