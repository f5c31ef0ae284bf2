#include "server/access.h"

#include "base/bounds.h"
#include "base/file.h"
#include "server/address.h"

#include <ctype.h>

enum {
    MIN_TOKEN_BYTES = 16,
    MAX_TOKEN_FILE_BYTES = 4 * KIB,
};

const char *access_read_token(const char *path, struct arena *arena, struct error *error)
{
    struct buffer file = {0};
    const char *problem = file_read(path, MAX_TOKEN_FILE_BYTES, &file);
    struct slice token = slice_without_byte_order_mark(buffer_slice(&file));
    while (token.size && isspace((unsigned char)*token.data))
        token = slice_from(token, 1);
    while (token.size && isspace((unsigned char)token.data[token.size - 1]))
        token.size--;
    for (size_t index = 0; !problem && index < token.size; index++)
        if (!isgraph((unsigned char)token.data[index]))
            problem = "it must be one word of ASCII, saved as UTF-8";
    if (!problem && token.size < MIN_TOKEN_BYTES)
        problem = "it has fewer than 16 characters; make one with: openssl rand -hex 32";
    if (problem)
        error_set(error, STATUS_USAGE, "%s: cannot use the token: %s", path, problem);
    const char *copy = problem ? NULL : arena_copy(arena, token).data;
    buffer_free(&file);
    return copy;
}

/* The time that it takes depends only on the length of the guess. */
static bool is_token(struct slice token, struct slice guess)
{
    volatile size_t difference = token.size ^ guess.size;
    for (size_t index = 0; index < guess.size; index++)
        difference |= (unsigned char)(guess.data[index] ^ token.data[index % token.size]);
    return difference == 0;
}

static bool has_token(const struct access *access, const struct exchange *exchange)
{
    static const char scheme[] = "Bearer ";
    const char *given = exchange_header(exchange, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!given || strncasecmp(given, scheme, strlen(scheme)) != 0)
        return false;
    given += strlen(scheme);
    return is_token(slice_of(access->token), slice_of(given + strspn(given, " ")));
}

static bool is_our_name(const struct access *access, const char *host, struct arena *arena)
{
    const char *port;
    struct slice name = arena_copy(arena, address_host(host, &port));
    for (const char *rest = access->host_names; rest && *(rest += strspn(rest, ", "));) {
        struct slice allowed = {rest, strcspn(rest, ", ")};
        if (slice_equal_folded(name, allowed))
            return true;
        rest += allowed.size;
    }
    return address_names_loopback(name.data);
}

static bool header_is(const struct exchange *exchange, const char *name, const char *value)
{
    return slice_is(slice_of(exchange_header(exchange, name)), value);
}

/* Browsers say where a request comes from, and a page cannot make them lie. Where Sec-Fetch-Site
 * is not sent, as over plain HTTP to another machine, Origin still is for all that could change
 * something or be read. The scheme is not compared, as a proxy may have ended TLS. */
static bool is_from_another_origin(const struct exchange *exchange, const char *host)
{
    const char *site = exchange_header(exchange, "Sec-Fetch-Site");
    if (site)
        return strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0;
    const char *origin = exchange_header(exchange, MHD_HTTP_HEADER_ORIGIN);
    const char *authority = origin ? strstr(origin, "://") : NULL;
    return origin && !(authority && strcasecmp(authority + strlen("://"), host) == 0);
}

bool access_allows(const struct access *access, struct exchange *exchange, enum audience audience)
{
    const char *host = exchange_header(exchange, MHD_HTTP_HEADER_HOST);
    /* A page can point its own name at this machine, but cannot come by the token that way. */
    if (!access->token && host && !is_our_name(access, host, &exchange->arena))
        return exchange_refuse(exchange, MHD_HTTP_FORBIDDEN,
                               "the Host header is not a name of loopback; add it to "
                               "--host-names, or set --token-file");
    bool follows_link = audience == FOR_ANYONE && header_is(exchange, "Sec-Fetch-Dest", "document");
    if (!follows_link && is_from_another_origin(exchange, host ? host : ""))
        return exchange_refuse(exchange, MHD_HTTP_FORBIDDEN,
                               "a web page of another origin may not use this server");
    if (access->token && audience == FOR_CLIENTS && !has_token(access, exchange))
        return exchange_refuse(exchange, MHD_HTTP_UNAUTHORIZED,
                               "the token is missing or wrong; send \"Authorization: Bearer "
                               "TOKEN\"");
    return true;
}
