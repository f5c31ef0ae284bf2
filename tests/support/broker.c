#include "broker.h"

#include <stdlib.h>

const char *kafka_script(const char *command, const char *const *arguments)
{
    const char *folder = getenv("IIDFINDER_TEST_KAFKA");
    if (!folder)
        fail_with("IIDFINDER_TEST_KAFKA is not set; run: scripts/test broker");
    lines words = lines_of(WORDS(command, folder));
    for (; arguments && *arguments; arguments++)
        lines_add(&words, *arguments);
    return expect_exit(process_finish(process_start(KAFKA_SCRIPT, words.items)), EXIT_DONE).output;
}

const char *broker_address(void)
{
    return split(kafka_script("start", NULL), "\n").items[0];
}

/* Through the admin API, since each call of Kafka's own tool starts a JVM. */
bool try_create_topic(const char *brokers, const char *topic, int partitions)
{
    rd_kafka_t *admin =
        keep_client(kafka_client_new(RD_KAFKA_PRODUCER, WORDS("bootstrap.servers", brokers)));
    rd_kafka_queue_t *queue = rd_kafka_queue_new(admin);
    rd_kafka_NewTopic_t *request = rd_kafka_NewTopic_new(topic, partitions, 1, NULL, 0);
    rd_kafka_CreateTopics(admin, &request, 1, NULL, queue);
    rd_kafka_event_t *reply = rd_kafka_queue_poll(queue, KAFKA_TIMEOUT_MS);
    size_t count = 0;
    bool created = reply && !rd_kafka_event_error(reply) &&
                   !rd_kafka_topic_result_error(rd_kafka_CreateTopics_result_topics(
                       rd_kafka_event_CreateTopics_result(reply), &count)[0]);
    rd_kafka_event_destroy(reply);
    rd_kafka_NewTopic_destroy(request);
    rd_kafka_queue_destroy(queue);
    return created;
}

const char *create_topic(const char *brokers, const char *schema, const char *table, int partitions)
{
    const char *topic = format("shop.%s.%s", schema, table);
    if (!try_create_topic(brokers, topic, partitions))
        fail_with("could not create %s", topic);
    return topic;
}
