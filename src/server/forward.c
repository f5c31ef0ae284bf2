#include "server/service.h"

#include <curl/curl.h>
#include <pthread.h>

#define FORWARDED "Iidfinder-Forwarded"

enum {
    CONNECT_LIMIT_MS = 2000,
    FORWARD_LIMIT_MS = 60000,
};

/* A client's thread keeps its own connections to other servers, until that client leaves. */
static pthread_key_t handle_key;

static void make_key(void)
{
    pthread_key_create(&handle_key, curl_easy_cleanup);
}

static CURL *handle_of_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    CURL *curl = pthread_getspecific(handle_key);
    if (!curl && (!(curl = curl_easy_init()) || pthread_setspecific(handle_key, curl) != 0))
        abort();
    curl_easy_reset(curl);
    return curl;
}

static void add_escaped(struct buffer *url, const char *before, const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);
    buffer_format(url, "%s%s", before, escaped);
    curl_free(escaped);
}

static size_t take_body(const char *bytes, size_t size, size_t count, void *body)
{
    buffer_add(body, (struct slice){bytes, size * count});
    return size * count;
}

static CURLcode ask(struct exchange *exchange, const char *url, long *status)
{
    const char *token = exchange->service->access.token;
    struct curl_slist *headers = curl_slist_append(NULL, FORWARDED ": 1");
    if (token)
        headers = curl_slist_append(
            headers, arena_format(&exchange->arena, "Authorization: Bearer %s", token));
    CURL *curl = handle_of_thread();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_PROXY, ""); /* the token goes to no one else */
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_LIMIT_MS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)FORWARD_LIMIT_MS);
    curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)2 * MAX_RESULT_BYTES);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &exchange->body);
    if (strcmp(exchange->method, "POST") == 0)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, "");
    CURLcode code = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, status);
    curl_slist_free_all(headers);
    return code;
}

void answer_from(struct exchange *exchange, const char *url, const char *route)
{
    if (exchange_header(exchange, FORWARDED)) {
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                        "the instance is moving between servers");
        return;
    }
    const char *mode = exchange_parameter(exchange, "mode");
    if (exchange_is_refused(exchange))
        return;
    struct buffer target = {0};
    buffer_add_text(&target, url);
    add_escaped(&target, route, exchange->name);
    add_escaped(&target, "/?iid=", exchange->iid);
    if (mode)
        add_escaped(&target, "&mode=", mode);
    long status = 0;
    CURLcode code = ask(exchange, buffer_text(&target), &status);
    buffer_free(&target);
    if (code != CURLE_OK) {
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "%s has the instance: %s", url,
                        curl_easy_strerror(code));
        return;
    }
    exchange->status = (unsigned)status;
    exchange->body.size -= exchange->body.size > 0; /* the line end, which sending puts back */
}
