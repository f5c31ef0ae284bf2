/* Publishes what changes in each instance to a compacted topic; docs/feed.md. The writer leaves
 * marks in the outbox, and a thread with a connection of its own turns them into messages. */
#pragma once

#include "input/kafka.h"
#include "store/store.h"

struct feed_settings {
    const char *topic; /* NULL for no feed */
    enum feed_form form;
    int64_t partitions; /* of a topic that has to be created */
    bool failover;      /* publish only while elected */
};

/* `store` is the writer's, and all these calls are that thread's, between commits, but for the one
 * marked. It borrows its arguments. */
struct feed *feed_start(const struct feed_settings *settings, const struct kafka_settings *kafka,
                        struct store *store, const char *folder);
void feed_stop(struct feed *feed);

/* Call it often. False if the feed has failed for good. `caught_up` is of the input. */
bool feed_tend(struct feed *feed, bool caught_up, struct error *error);
/* Whether all that is committed has been published, or it is another finder's turn. */
bool feed_is_drained(const struct feed *feed);
/* For any thread: whether the input should wait for the brokers to take more. */
bool feed_is_backed_up(const struct feed *feed);
