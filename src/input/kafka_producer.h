/* Writes to Kafka, with the settings that the consumer has. One thread uses a producer. */
#pragma once

#include "input/kafka_client.h"

struct kafka_producer {
    rd_kafka_t *client;
    rd_kafka_resp_err_t failure; /* of the first delivery that failed since the last flush */
    /* For a producer of one topic, if its user fills them in: where each partition ends. */
    LIST(int64_t) ends;
    bool went_back; /* a message was stored before that, so the topic has lost some */
};

/* It is idempotent, and so keeps order. NULL on failure. `transactional_id` may be NULL. */
struct kafka_producer *kafka_producer_new(const struct kafka_settings *settings,
                                          const char *transactional_id, struct error *error);
/* Drops what has not been delivered. */
void kafka_producer_free(struct kafka_producer *producer);

/* Creates the topic, compacted, unless it exists. -1 partitions is the broker's default.
 * Returns how many it has, or 0 on failure. */
int kafka_producer_ensure_topic(struct kafka_producer *producer, const char *topic, int partitions,
                                struct error *error);

/* Queues a copy. A `value` of none is a tombstone. */
bool kafka_producer_send(struct kafka_producer *producer, const char *topic, int32_t partition,
                         struct slice key, struct slice value, struct error *error);
/* Waits until the brokers have all that was sent. */
bool kafka_producer_flush(struct kafka_producer *producer, int timeout_ms, struct error *error);
