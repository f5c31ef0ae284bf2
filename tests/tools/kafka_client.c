#include "kafka_client.h"

#include <jansson.h>
#include <librdkafka/rdkafka_mock.h>
#include <stdio.h>
#include <stdlib.h>

/* Each record's opaque pointer is the count of failed deliveries. */
static void on_delivery(rd_kafka_t *client, const rd_kafka_message_t *message, void *opaque)
{
    (void)client, (void)opaque;
    size_t *failures = message->_private;
    if (message->err && (*failures)++ == 0)
        fprintf(stderr, "%s: %s\n", rd_kafka_topic_name(message->rkt),
                rd_kafka_err2str(message->err));
}

rd_kafka_t *kafka_client_new(rd_kafka_type_t type, const char *const *properties)
{
    char error[512];
    rd_kafka_conf_t *settings = rd_kafka_conf_new();
    if (type == RD_KAFKA_PRODUCER)
        rd_kafka_conf_set_dr_msg_cb(settings, on_delivery);
    rd_kafka_conf_res_t result = rd_kafka_conf_set(settings, "log_level", "3", error, sizeof error);
    for (; *properties && result == RD_KAFKA_CONF_OK; properties += 2)
        result = rd_kafka_conf_set(settings, properties[0], properties[1], error, sizeof error);
    rd_kafka_t *client =
        result == RD_KAFKA_CONF_OK ? rd_kafka_new(type, settings, error, sizeof error) : NULL;
    if (!client) {
        fprintf(stderr, "%s\n", error);
        rd_kafka_conf_destroy(settings);
    }
    return client;
}

rd_kafka_t *kafka_mock_new(void)
{
    const char *const properties[] = {"test.mock.num.brokers", "1", NULL};
    return kafka_client_new(RD_KAFKA_PRODUCER, properties);
}

const char *kafka_mock_address(const rd_kafka_t *holder)
{
    return rd_kafka_mock_cluster_bootstraps(rd_kafka_handle_mock_cluster(holder));
}

static rd_kafka_resp_err_t produce_line(rd_kafka_t *producer, const json_t *line, void *failures)
{
    const char *topic = json_string_value(json_object_get(line, "topic"));
    if (!topic)
        return RD_KAFKA_RESP_ERR__BAD_MSG;
    int32_t partition = (int32_t)json_integer_value(json_object_get(line, "partition"));
    const json_t *key = json_object_get(line, "key"), *value = json_object_get(line, "payload");
    const json_t *pairs = json_object_get(line, "headers");

    rd_kafka_headers_t *headers = rd_kafka_headers_new(1);
    for (size_t i = 0; i + 1 < json_array_size(pairs); i += 2)
        rd_kafka_header_add(headers, json_string_value(json_array_get(pairs, i)), -1,
                            json_string_value(json_array_get(pairs, i + 1)), -1);
    rd_kafka_resp_err_t error = rd_kafka_producev(
        producer, RD_KAFKA_V_TOPIC(topic), RD_KAFKA_V_PARTITION(partition),
        RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_OPAQUE(failures),
        RD_KAFKA_V_KEY(json_string_value(key), json_string_length(key)),
        RD_KAFKA_V_VALUE((void *)json_string_value(value), json_string_length(value)),
        RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_END);
    if (error)
        rd_kafka_headers_destroy(headers);
    return error;
}

static bool produce_file(rd_kafka_t *producer, FILE *file, const char *path)
{
    char *text = NULL;
    size_t capacity = 0, failures = 0;
    rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;
    while (!error && getline(&text, &capacity, file) > 0) {
        json_t *line = json_loads(text, 0, NULL);
        error = produce_line(producer, line, &failures);
        json_decref(line);
    }
    free(text);
    if (!error)
        error = rd_kafka_flush(producer, KAFKA_TIMEOUT_MS);
    if (error)
        fprintf(stderr, "%s: %s\n", path, rd_kafka_err2str(error));
    return !error && failures == 0;
}

bool kafka_load_capture(const char *brokers, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        perror(path);
        return false;
    }
    /* One request in flight keeps each partition in order through retries. */
    const char *const properties[] = {"bootstrap.servers", brokers, "max.in.flight", "1", NULL};
    rd_kafka_t *producer = kafka_client_new(RD_KAFKA_PRODUCER, properties);
    bool loaded = producer && produce_file(producer, file, path);
    if (producer)
        rd_kafka_destroy(producer);
    fclose(file);
    return loaded;
}
