#include "producer.h"

#include "message.h"

#include <err.h>
#include <librdkafka/rdkafka.h>
#include <stdlib.h>
#include <string.h>

enum {
    DELIVERY_LIMIT_MS = 60000
};

struct producer {
    rd_kafka_t *kafka;
    rd_kafka_topic_t *topics[TABLE_COUNT];
};

static void on_failure(rd_kafka_t *kafka, const rd_kafka_message_t *message, void *context)
{
    (void)kafka;
    (void)context;
    errx(1, "a message was not delivered: %s", rd_kafka_err2str(message->err));
}

struct producer *producer_new(const char *brokers, const char *linger_ms)
{
    const char *const properties[][2] = {
        {"bootstrap.servers", brokers},
        {"linger.ms", linger_ms},
        {"enable.idempotence", "true"},
        {"delivery.report.only.error", "true"},
        {"partitioner", "murmur2_random"},
        {"socket.nagle.disable", "true"},
        {"log_level", "3"},
    };
    char error[512];
    rd_kafka_conf_t *settings = rd_kafka_conf_new();
    for (size_t i = 0; i < sizeof properties / sizeof *properties; i++)
        if (rd_kafka_conf_set(settings, properties[i][0], properties[i][1], error, sizeof error))
            errx(1, "%s", error);
    rd_kafka_conf_set_dr_msg_cb(settings, on_failure);

    struct producer *producer = malloc(sizeof *producer);
    if (!producer)
        err(1, "cannot hold the producer");
    producer->kafka = rd_kafka_new(RD_KAFKA_PRODUCER, settings, error, sizeof error);
    if (!producer->kafka)
        errx(1, "%s", error);
    for (int table = 0; table < TABLE_COUNT; table++) {
        char name[64];
        snprintf(name, sizeof name, TOPIC_PREFIX "%s", table_names[table]);
        producer->topics[table] = rd_kafka_topic_new(producer->kafka, name, NULL);
    }
    return producer;
}

/* What follows the marker. The stream's layout is fixed, so it needs no JSON parser. */
static const char *after(const char *message, const char *marker)
{
    const char *found = strstr(message, marker);
    if (!found)
        errx(1, "not a message of the shop, as it lacks %s: %s", marker, message);
    return found + strlen(marker);
}

static enum table table_of(const char *message)
{
    const char *name = after(message, "\"table\":\"");
    for (enum table table = 0; table < TABLE_COUNT; table++)
        if (strncmp(name, table_names[table], strlen(table_names[table])) == 0)
            return table;
    errx(1, "not a table of the shop: %s", message);
}

static void produce(struct producer *producer, enum table table, const char *key, const char *value)
{
    while (rd_kafka_produce(producer->topics[table], RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY,
                            (void *)value, value ? strlen(value) : 0, key, strlen(key), NULL)) {
        if (rd_kafka_last_error() != RD_KAFKA_RESP_ERR__QUEUE_FULL)
            errx(1, "cannot produce: %s", rd_kafka_err2str(rd_kafka_last_error()));
        rd_kafka_poll(producer->kafka, 5);
    }
}

void producer_send(struct producer *producer, const char *message)
{
    enum table table = table_of(message);
    /* Keys never change and lead the row, so the first image of the message has the key. */
    const char *columns = after(message, ":{");
    const char *end = after(columns, ",");
    if (table == ORDER_LINE)
        end = after(end, ",");
    char key[128];
    snprintf(key, sizeof key, "{%.*s}", (int)(end - 1 - columns), columns);

    produce(producer, table, key, message);
    if (*after(message, "\"op\":\"") == 'd')
        produce(producer, table, key, NULL);
}

void producer_send_line(struct producer *producer, FILE *stream)
{
    struct text line;
    if (!fgets(line.bytes, sizeof line.bytes, stream))
        errx(1, "the stream has too few messages");
    line.bytes[strcspn(line.bytes, "\n")] = '\0';
    producer_send(producer, line.bytes);
}

void producer_finish(struct producer *producer)
{
    if (rd_kafka_flush(producer->kafka, DELIVERY_LIMIT_MS))
        errx(1, "messages were not delivered in %d ms", DELIVERY_LIMIT_MS);
    for (int table = 0; table < TABLE_COUNT; table++)
        rd_kafka_topic_destroy(producer->topics[table]);
    rd_kafka_destroy(producer->kafka);
    free(producer);
}
