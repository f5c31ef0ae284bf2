#include "client.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *current_url;

static const char *text_after(const char *text, const char *start)
{
    const char *found = strstr(text, start);
    if (!found || !strchr(found + strlen(start), '\n'))
        return NULL;
    found += strlen(start);
    return format("%.*s", (int)strcspn(found, "\r\n"), found);
}

process *await_server(process *started)
{
    WAIT_UNTIL((current_url = text_after(process_errors(started), "listening on ")) ||
               process_has_ended(started));
    if (!current_url)
        fail_with("the server did not start: %s", process_errors(started));
    return started;
}

void use_server(const char *url)
{
    current_url = url;
}

const char *server_address(void)
{
    return current_url;
}

answer send_request(request wanted)
{
    char *head = NULL;
    char *body = NULL;
    size_t sizes[2];
    FILE *head_file = open_memstream(&head, &sizes[0]);
    FILE *body_file = open_memstream(&body, &sizes[1]);
    struct curl_slist *headers = wanted.header ? curl_slist_append(NULL, wanted.header) : NULL;
    if (wanted.other_header)
        headers = curl_slist_append(headers, wanted.other_header);
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, current_url);
    curl_easy_setopt(curl, CURLOPT_REQUEST_TARGET, wanted.path);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, wanted.method);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)(wanted.method && !strcmp(wanted.method, "HEAD")));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, head_file);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, body_file);
    if (wanted.body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, wanted.body);
    if (wanted.trusted)
        curl_easy_setopt(curl, CURLOPT_CAINFO, wanted.trusted);
    answer given = {0};
    curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &given.status);
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    fclose(head_file);
    fclose(body_file);
    given.head = at_test_end(head, free);
    given.body = at_test_end(body, free);
    return given;
}

answer expect_status(answer given, long status)
{
    if (given.status != status)
        fail_with("expected status %ld, and got:\n%s%s", status, given.head, given.body);
    return given;
}

const char *header_of(answer given, const char *name)
{
    return text_after(given.head, format("\n%s: ", name));
}

double metric(const char *series)
{
    const char *all = ASK(200, "/metrics").body;
    const char *value = text_after(all, format("\niidfinder_%s ", series));
    if (!value)
        fail_with("there is no %s in:\n%s", series, all);
    return strtod(value, NULL);
}

static void close_connection(void *descriptor)
{
    close(*(int *)descriptor);
    free(descriptor);
}

int open_connection(void)
{
    int *descriptor = malloc(sizeof *descriptor);
    *descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    at_test_end(descriptor, close_connection);
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)strtol(strrchr(current_url, ':') + 1, NULL, 10)),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    assert_int_equal(connect(*descriptor, (struct sockaddr *)&address, sizeof address), 0);
    return *descriptor;
}

const char *start_cluster(void)
{
    const char *brokers = kafka_mock_address(keep_client(kafka_mock_new()));
    produce_sent(brokers);
    return brokers;
}
