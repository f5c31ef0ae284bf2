#include "server/exchange.h"

#include "base/hash.h"
#include "base/json.h"
#include "base/json_write.h"
#include "base/number.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static const char page_policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

const char *exchange_decode(struct exchange *exchange, struct slice encoded)
{
    char *text = (char *)arena_copy(&exchange->arena, encoded).data;
    bool is_sound = true;
    for (const char *at = text; is_sound && (at = strchr(at, '%')); at++)
        is_sound = isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
    size_t size = MHD_http_unescape(text);
    if (is_sound && size == strlen(text) && json_is_utf8(slice_of(text)))
        return text;
    exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST,
                    "the URL must be percent-encoded UTF-8, with no %%00; write a %% as %%25");
    return NULL;
}

const char *exchange_parameter(struct exchange *exchange, const char *name)
{
    const char *value = NULL;
    if (MHD_lookup_connection_value_n(exchange->connection, MHD_GET_ARGUMENT_KIND, name,
                                      strlen(name), &value, NULL) == MHD_NO)
        return NULL;
    return exchange_decode(exchange, slice_of(value ? value : ""));
}

int64_t exchange_number(struct exchange *exchange, const char *name, int64_t otherwise,
                        int64_t least, int64_t most)
{
    const char *text = exchange_parameter(exchange, name);
    int64_t number = otherwise;
    if (text && (!number_parse_integer(slice_of(text), &number) || number < least || number > most))
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST,
                        "%s must be a whole number from %" PRId64 " to %" PRId64, name, least,
                        most);
    return number;
}

bool exchange_chooses_second(struct exchange *exchange, const char *name, const char *first,
                             const char *second)
{
    const char *word = exchange_parameter(exchange, name);
    return word && strcmp(word, first) != 0 &&
           (strcmp(word, second) == 0 ||
            exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, "%s must be %s or %s", name, first,
                            second));
}

bool exchange_refuse(struct exchange *exchange, unsigned status, const char *format, ...)
{
    if (exchange_is_refused(exchange))
        return false;
    char text[sizeof((struct error *)0)->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct slice message = slice_of(text);
    while (!json_is_utf8(message)) /* it may have been cut inside a character */
        message.size--;
    exchange->status = status;
    exchange->type = TYPE_OF_JSON;
    exchange->body.size = 0;
    buffer_add_text(&exchange->body, "{\"error\":");
    json_write_string(&exchange->body, message);
    buffer_add_byte(&exchange->body, '}');
    return false;
}

bool exchange_fail(struct exchange *exchange, const struct error *error)
{
    unsigned status = error->busy                           ? MHD_HTTP_SERVICE_UNAVAILABLE
                      : error->status == STATUS_NO_INSTANCE ? MHD_HTTP_NOT_FOUND
                      : error->status == STATUS_USAGE       ? MHD_HTTP_BAD_REQUEST
                                                            : MHD_HTTP_INTERNAL_SERVER_ERROR;
    return exchange_refuse(exchange, status, "%s", error->message);
}

void exchange_tag(struct exchange *exchange)
{
    if (exchange->status != MHD_HTTP_OK)
        return;
    exchange->etag = arena_format(&exchange->arena, "\"%016" PRIx64 "\"",
                                  hash_bytes(buffer_slice(&exchange->body)));
    const char *known = exchange_header(exchange, MHD_HTTP_HEADER_IF_NONE_MATCH);
    if (known && (strstr(known, exchange->etag) || strcmp(known, "*") == 0))
        exchange->status = MHD_HTTP_NOT_MODIFIED;
}

static void add_headers(const struct exchange *exchange, struct MHD_Response *response)
{
    bool is_page = strcmp(exchange->type, TYPE_OF_JSON) != 0;
    const char *const headers[][2] = {
        {"Content-Type", exchange->type},
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Content-Security-Policy", is_page ? page_policy : NULL},
        {"Referrer-Policy", is_page ? "same-origin" : NULL},
        {"ETag", exchange->etag},
        {"Allow", exchange->allow},
        {"WWW-Authenticate", exchange->status == MHD_HTTP_UNAUTHORIZED ? "Bearer" : NULL},
        {"Retry-After", exchange->status == MHD_HTTP_SERVICE_UNAVAILABLE ? "1" : NULL},
    };
    for (size_t index = 0; index < COUNT_OF(headers); index++)
        if (headers[index][1])
            MHD_add_response_header(response, headers[index][0], headers[index][1]);
}

enum MHD_Result exchange_send(struct exchange *exchange)
{
    if (strcmp(exchange->type, TYPE_OF_JSON) == 0)
        buffer_add_byte(&exchange->body, '\n');
    struct MHD_Response *response = MHD_create_response_from_buffer(
        exchange->body.size, exchange->body.data, MHD_RESPMEM_MUST_FREE);
    if (!response)
        abort();
    add_headers(exchange, response);
    enum MHD_Result result = MHD_queue_response(exchange->connection, exchange->status, response);
    MHD_destroy_response(response);
    arena_free(&exchange->arena);
    return result;
}
