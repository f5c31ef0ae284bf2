/* Where to listen: "PORT", "HOST:PORT" or "[IPV6]:PORT". With no host, it is loopback. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <netinet/in.h>

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
    socklen_t size;
};

/* Splits off any ":PORT", and the brackets of an IPv6 address. */
struct slice address_host(const char *text, const char **port);
bool address_resolve(const char *text, struct address *address, struct error *error);
bool address_is_loopback(const struct address *address);
/* Whether no one else's DNS can decide what this name means. It looks nothing up. */
bool address_names_loopback(const char *host);
/* Gives a listening socket, or -1. Fills in the port, if that was 0. */
int address_listen(struct address *address, struct error *error);
const char *address_text(const struct address *address, struct arena *arena);
