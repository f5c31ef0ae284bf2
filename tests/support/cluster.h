/* Scenarios that go through Kafka, embedded or real. */
#ifndef TESTS_CLUSTER_H
#define TESTS_CLUSTER_H

#include "kafka_client.h"
#include "scenario.h"

/* Destroys the client when the test ends; fails the test if there is none. */
rd_kafka_t *keep_client(rd_kafka_t *client);

/* Empties the queue of messages into the cluster. */
void produce_sent(const char *brokers);

#define START_RUN(brokers, ...) START_IIDFINDER("run", ON_STORE, "--brokers", brokers, __VA_ARGS__)
#define RUN_TO_END(status, ...)                                                                    \
    expect_exit(process_finish(START_RUN(__VA_ARGS__, "--until-end")), status)

/* The entry of `status` for partition 0 of the topic. */
json_t *partition_status(const char *topic);

/* Checks that `run` stops at a gap in the topic, says how to go on, and applies nothing of it. */
void expect_stop_at_gap(const char *brokers, const char *topic);

#endif
