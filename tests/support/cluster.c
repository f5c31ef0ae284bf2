#include "cluster.h"

#include <string.h>

static void release_client(void *client)
{
    rd_kafka_destroy(client);
}

rd_kafka_t *keep_client(rd_kafka_t *client)
{
    if (!client)
        fail_with("no Kafka client");
    return at_test_end(client, release_client);
}

void produce_sent(const char *brokers)
{
    if (!kafka_load_capture(brokers, write_capture("produced.jsonl")))
        fail_with("could not produce to %s", brokers);
}

json_t *partition_status(const char *topic)
{
    const json_t *partitions = json_object_get(store_status(), "partitions");
    for (size_t i = 0; i < json_array_size(partitions); i++) {
        json_t *entry = json_array_get(partitions, i);
        if (strcmp(string_member(entry, "topic"), topic) == 0 &&
            integer_member(entry, "partition") == 0)
            return entry;
    }
    fail_with("no partition 0 of %s in %s", topic, json_text(partitions));
}

void expect_stop_at_gap(const char *brokers, const char *topic)
{
    lines before = dump_lines();
    /* The second attempt shows that the first did not record the gap as passed. */
    for (int attempt = 0; attempt < 2; attempt++) {
        outcome result = RUN_TO_END(EXIT_FAILED, brokers);
        expect_contains(result.errors, topic);
        expect_contains(result.errors, "--accept-gap");
    }
    expect_same_lines("rows after the refusal", dump_lines(), before);
}
