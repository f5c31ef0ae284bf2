/* A member of the consumer group that shares out a feed's partitions; docs/scaling.md. One thread
 * reads, commits and syncs all of its shards in turn. */
#pragma once

#include "input/kafka.h"
#include "worker/directory.h"

struct worker_settings {
    const struct kafka_settings *kafka;
    struct shard_settings shard;
    const char *group;
    const char *url; /* at which the other workers reach this one, or "" */
};

/* Until `stop` is set, or a shard fails. */
bool worker_run(const struct worker_settings *settings, struct directory *directory,
                const atomic_bool *stop, struct error *error);
