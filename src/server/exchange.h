/* One request and its answer. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

#include <microhttpd.h>

#define TYPE_OF_JSON "application/json"

struct exchange {
    struct MHD_Connection *connection;
    struct service *service;
    const char *method;
    const char *name,
        *iid; /* from the path, for routes that have them; the name is mostly an LU's */
    struct arena arena;

    unsigned status;
    const char *type;
    const char *etag, *allow; /* or NULL */
    struct buffer body;
};

/* NULL if there is none. */
const char *exchange_header(const struct exchange *exchange, const char *name);
/* Undoes percent-encoding. NULL, having refused the request, unless that gives text. */
const char *exchange_decode(struct exchange *exchange, struct slice encoded);
/* Decoded. NULL if there is none, or if the request has been refused for it. */
const char *exchange_parameter(struct exchange *exchange, const char *name);
/* Refuses the request unless the parameter is absent, or from `least` to `most`. */
int64_t exchange_number(struct exchange *exchange, const char *name, int64_t otherwise,
                        int64_t least, int64_t most);

/* The same, for one of two words. The first is the default. */
bool exchange_chooses_second(struct exchange *exchange, const char *name, const char *first,
                             const char *second);

/* Replaces the answer by {"error": ...}, and gives false. The first refusal stands. */
PRINTF_LIKE(3)
bool exchange_refuse(struct exchange *exchange, unsigned status, const char *format, ...);
/* The same, for a failure of what the request asked for. */
bool exchange_fail(struct exchange *exchange, const struct error *error);

static inline bool exchange_is_refused(const struct exchange *exchange)
{
    return exchange->status >= MHD_HTTP_BAD_REQUEST;
}

/* Gives the body an ETag, and answers 304 if the client has that one. */
void exchange_tag(struct exchange *exchange);
/* Ends the exchange. */
enum MHD_Result exchange_send(struct exchange *exchange);
