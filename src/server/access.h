/* Who may ask. With a token, whoever has it; without one, programs on this machine. Never a web
 * page of another origin. */
#pragma once

#include "server/exchange.h"

enum audience {
    FOR_CLIENTS,
    FOR_ANYONE, /* holds nothing of the store's, so it needs no token, and pages may link to it */
};

struct access {
    const char *token;      /* or NULL */
    const char *host_names; /* or NULL */
};

/* NULL on failure. */
const char *access_read_token(const char *path, struct arena *arena, struct error *error);
/* Refuses the request if not. */
bool access_allows(const struct access *access, struct exchange *exchange, enum audience audience);
