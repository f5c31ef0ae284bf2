#include "engine/control.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* A request is the LU's number, these flags and each IID, and ends when the client stops writing.
 * The answer is one byte. */
enum {
    FLAG_FORCE = 1,
    FLAG_ALL = 2,
    BACKLOG = 128,
    READ_BYTES = 4096,
    MAX_REQUEST_BYTES = 16 * MIB,
};

static const char socket_name[] = "control";

struct client {
    int descriptor;
    struct buffer bytes;
    bool submitted;
    struct sync_request request;
};

struct control {
    const struct staging *staging;
    int folder, listener;
    LIST(struct client *) clients;
};

/* A socket's path can have only 107 bytes, so it is reached through the open folder. */
static struct sockaddr_un address_in(int folder)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", folder, socket_name);
    return address;
}

struct control *control_listen(const char *folder, const struct staging *staging,
                               struct error *error)
{
    struct control *control = memory_new(1, sizeof *control);
    control->staging = staging;
    control->folder = open(folder, O_PATH | O_CLOEXEC);
    control->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = address_in(control->folder);
    unlinkat(control->folder, socket_name, 0);
    if (bind(control->listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(control->listener, BACKLOG) == 0)
        return control;
    error_set(error, STATUS_FAILED, "%s/%s: cannot listen: %s", folder, socket_name,
              strerror(errno));
    control_close(control);
    return NULL;
}

static void client_free(struct client *client)
{
    close(client->descriptor);
    buffer_free(&client->bytes);
    free(client->request.iids.items);
    free(client);
}

void control_close(struct control *control)
{
    if (!control)
        return;
    unlinkat(control->folder, socket_name, 0);
    close(control->listener);
    close(control->folder);
    LIST_EACH (client, control->clients)
        client_free(*client);
    free(control->clients.items);
    free(control);
}

static bool parse_request(const struct staging *staging, struct client *client)
{
    struct slice rest = buffer_slice(&client->bytes);
    size_t lu = take_varint(&rest);
    if (rest.size == 0 || lu >= staging->lus.count)
        return false;
    unsigned flags = take_byte(&rest);
    client->request = (struct sync_request){
        .lu = staging->lus.items[lu], .force = flags & FLAG_FORCE, .all = flags & FLAG_ALL};
    while (rest.size) {
        struct slice iid = take_sized(&rest);
        if (iid.size == 0 || iid.data[iid.size - 1] != '\0')
            return false;
        LIST_ADD(client->request.iids, iid.data);
    }
    return true;
}

/* Whether to keep the client. */
static bool serve_client(const struct control *control, struct client *client,
                         struct syncer *syncer)
{
    while (!client->submitted) {
        ssize_t size =
            read(client->descriptor, buffer_room(&client->bytes, READ_BYTES), READ_BYTES);
        if (size < 0 || client->bytes.size > MAX_REQUEST_BYTES)
            return size < 0 && errno == EAGAIN;
        client->bytes.size += (size_t)size;
        if (size == 0 && !parse_request(control->staging, client))
            return false;
        if ((client->submitted = size == 0))
            syncer_add_request(syncer, &client->request);
    }
    if (client->request.done)
        send(client->descriptor, "", 1, MSG_NOSIGNAL);
    return !client->request.done;
}

void control_serve(struct control *control, struct syncer *syncer)
{
    for (int descriptor; (descriptor = accept4(control->listener, NULL, NULL,
                                               SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0;) {
        struct client *client = memory_new(1, sizeof *client);
        client->descriptor = descriptor;
        LIST_ADD(control->clients, client);
    }
    size_t kept = 0;
    LIST_EACH (client, control->clients) {
        if (serve_client(control, *client, syncer))
            control->clients.items[kept++] = *client;
        else
            client_free(*client);
    }
    control->clients.count = kept;
}

bool control_request(const char *folder, const struct sync_request *request)
{
    struct buffer bytes = {0};
    buffer_add_varint(&bytes, request->lu->id);
    buffer_add_byte(&bytes, (request->force ? FLAG_FORCE : 0) | (request->all ? FLAG_ALL : 0));
    LIST_EACH (iid, request->iids)
        buffer_add_sized(&bytes, (struct slice){*iid, strlen(*iid) + 1});

    int place = open(folder, O_PATH | O_CLOEXEC);
    int writer = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = address_in(place);
    char answer;
    bool met = connect(writer, (struct sockaddr *)&address, sizeof address) == 0 &&
               send(writer, bytes.data, bytes.size, MSG_NOSIGNAL) == (ssize_t)bytes.size &&
               shutdown(writer, SHUT_WR) == 0 && read(writer, &answer, 1) == 1;
    close(writer);
    close(place);
    buffer_free(&bytes);
    return met;
}
