/* Kafka as an input. Partitions are assigned, not subscribed to: the store's offsets say where to
 * start, and a restart waits for no rebalance. */
#pragma once

#include "input/input.h"
#include "staging/staging.h"

struct kafka_property {
    const char *name, *value;
    const char *place; /* where the user set it */
};

struct kafka_settings {
    const char *brokers;
    const char *group;
    const char *topics; /* separated by commas or spaces, or NULL */
    LIST(struct kafka_property) properties;
    bool until_end;
    bool accept_gap;
};

/* Reads the topics that feed `staging`; if that is NULL, those in the settings. Borrows all. */
struct input *kafka_open(const struct kafka_settings *settings, const struct staging *staging,
                         struct offsets *offsets, struct error *error);
