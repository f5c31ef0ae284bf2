/* The Apache Kafka that scripts/kafka has started in IIDFINDER_TEST_KAFKA. */
#ifndef TESTS_REAL_KAFKA_H
#define TESTS_REAL_KAFKA_H

#include <stdbool.h>

/* What scripts/kafka prints. `arguments` may be NULL. */
const char *kafka_script(const char *command, const char *const *arguments);
const char *broker_address(void);

bool try_create_topic(const char *brokers, const char *topic, int partitions);
/* Creates shop.SCHEMA.TABLE, and returns that name. */
const char *create_topic(const char *brokers, const char *schema, const char *table,
                         int partitions);

#endif
