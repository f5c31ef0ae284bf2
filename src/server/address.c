#include "server/address.h"

#include "base/number.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <unistd.h>

struct slice address_host(const char *text, const char **port)
{
    const char *bracket = *text == '[' ? strchr(text, ']') : NULL;
    const char *end = bracket ? bracket + 1 : strchrnul(text, ':');
    *port = end + (*end == ':');
    return bracket ? (struct slice){text + 1, (size_t)(bracket - text - 1)}
                   : (struct slice){text, (size_t)(end - text)};
}

bool address_resolve(const char *text, struct address *address, struct error *error)
{
    const char *port = text;
    struct slice host = strchr(text, ':') ? address_host(text, &port) : slice_of("");
    int64_t number;
    if (!number_parse_integer(slice_of(port), &number) || number < 0 || number > UINT16_MAX)
        return FAIL_USAGE(error,
                          "--listen %s: expected PORT, HOST:PORT or [IPV6]:PORT, with a port of "
                          "at most 65535",
                          text);
    struct arena arena = {0};
    struct addrinfo *found = NULL;
    bool is_default = host.size == 0 || slice_equal_folded(host, slice_of("localhost"));
    int code = getaddrinfo(is_default ? "127.0.0.1" : arena_copy(&arena, host).data, port,
                           &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    arena_free(&arena);
    if (code != 0)
        return FAIL_USAGE(error, "--listen %s: %s", text, gai_strerror(code));
    address->size = found->ai_addrlen;
    memcpy(&address->v6, found->ai_addr, address->size);
    freeaddrinfo(found);
    return true;
}

bool address_is_loopback(const struct address *address)
{
    return address->any.sa_family == AF_INET
               ? ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
               : IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

bool address_names_loopback(const char *host)
{
    struct address address = {0};
    if (inet_pton(AF_INET, host, &address.v4.sin_addr) == 1)
        address.any.sa_family = AF_INET;
    else if (inet_pton(AF_INET6, host, &address.v6.sin6_addr) != 1)
        return strcasecmp(host, "localhost") == 0;
    return address_is_loopback(&address);
}

int address_listen(struct address *address, struct error *error)
{
    int listener = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener >= 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, &address->any, address->size) == 0 && listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, &address->any, &address->size) == 0)
        return listener;
    const char *problem = strerror(errno);
    struct arena arena = {0};
    error_set(error, STATUS_FAILED, "cannot listen on %s: %s", address_text(address, &arena),
              problem);
    arena_free(&arena);
    if (listener >= 0)
        close(listener);
    return -1;
}

const char *address_text(const struct address *address, struct arena *arena)
{
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    getnameinfo(&address->any, address->size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return arena_format(arena, address->any.sa_family == AF_INET ? "%s:%s" : "[%s]:%s", host, port);
}
