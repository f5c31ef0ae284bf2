/* The Kafka side of the tests and the demo. Failures are explained on standard error. */
#ifndef TESTS_KAFKA_CLIENT_H
#define TESTS_KAFKA_CLIENT_H

#include <librdkafka/rdkafka.h>
#include <stdbool.h>

enum {
    KAFKA_TIMEOUT_MS = 60000
};

/* Properties are name, value, name, value, NULL. Returns NULL on failure. */
rd_kafka_t *kafka_client_new(rd_kafka_type_t type, const char *const *properties);

/* A client that holds librdkafka's embedded cluster, on loopback, for as long as it lives. */
rd_kafka_t *kafka_mock_new(void);
const char *kafka_mock_address(const rd_kafka_t *holder);

/* Produces each line of a `kcat -J` capture to the topic and partition that it names. */
bool kafka_load_capture(const char *brokers, const char *path);

#endif
