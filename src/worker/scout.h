/* A thread that asks the brokers, again and again, who is in the workers' group, where the feed's
 * partitions end and how long it keeps tombstones, and writes the answers in the directory. */
#pragma once

#include "input/kafka_client.h"
#include "worker/directory.h"

/* A member's client.id is this, and then the URL at which it serves, if it does. */
#define WORKER_CLIENT_ID "iidfinder-worker@"

/* `member` is the worker's consumer. NULL on failure. It borrows its arguments. */
struct scout *scout_start(const struct kafka_settings *kafka, rd_kafka_t *member, const char *group,
                          struct directory *directory, struct error *error);
void scout_stop(struct scout *scout);
/* Has it ask now, as the assignment has changed. */
void scout_hurry(struct scout *scout);
