/* The Apache Kafka that scripts/kafka has started in IIDFINDER_TEST_KAFKA. */
#ifndef TESTS_BROKER_H
#define TESTS_BROKER_H

#include "cluster.h"

/* Runs scripts/kafka on it, and gives what that prints. `arguments` may be NULL. */
const char *kafka_script(const char *command, const char *const *arguments);
/* Starts it if it has been stopped. */
const char *broker_address(void);
bool try_create_topic(const char *brokers, const char *topic, int partitions);
/* Returns its name, shop.SCHEMA.TABLE. */
const char *create_topic(const char *brokers, const char *schema, const char *table,
                         int partitions);

#endif
