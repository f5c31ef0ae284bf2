/* Copies the store's offsets to a consumer group, for lag tools. They are never read back. */
#pragma once

#include "input/kafka_client.h"

struct kafka_group *kafka_group_new(rd_kafka_t *client);
/* Notes committed offsets, if any, and sends what is noted about once a second. */
void kafka_group_update(struct kafka_group *group, const struct offsets *offsets);
/* Sends what is left, and waits a little for the answer. */
void kafka_group_close(struct kafka_group *group);
