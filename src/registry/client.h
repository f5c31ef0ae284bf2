/* HTTP requests to a Schema Registry, one at a time, that never block for long. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct registry_settings {
    const char *urls; /* separated by commas; NULL if there is no registry */
    const char *user, *password;
    const char *ca_file, *certificate_file, *key_file;
};

struct registry_reply {
    long status;       /* HTTP's, or 0 if none came */
    struct slice body; /* lasts until the next request */
    const char *problem;
    bool may_pass; /* whether that problem is an outage */
};

/* NULL if a URL is not one. */
struct registry_client *registry_client_new(const struct registry_settings *settings,
                                            struct error *error);
void registry_client_free(struct registry_client *client);

void registry_client_ask(struct registry_client *client, const char *path);
/* False if the reply has not come within that time. */
bool registry_client_await(struct registry_client *client, int wait_ms,
                           struct registry_reply *reply);
/* Turns to the next URL. True once all of them have had their turn. */
bool registry_client_move_on(struct registry_client *client);
/* The current URL, without credentials. */
const char *registry_client_name(const struct registry_client *client);
