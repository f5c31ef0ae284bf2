/* The feed's thread, and what it shares with the writer's. */
#pragma once

#include "feed/feed.h"

#include <semaphore.h>
#include <stdatomic.h>

struct publisher {
    const struct feed_settings *settings;
    const struct kafka_settings *kafka;
    const char *folder;
    int64_t complete_feed, last_epoch; /* as the store had them at the start */

    /* The writer's to set. */
    atomic_bool stops, is_recording, is_caught_up;
    sem_t has_news;

    /* The publisher's to set. */
    atomic_bool wants_recording, is_standing_by, has_seen_topic;
    _Atomic int64_t published_id; /* of the outbox's pieces */
    _Atomic int64_t complete;     /* the feed's hash, once the outbox has all that it lacks */
    _Atomic int64_t epoch;
    atomic_bool has_failed;
    struct error error; /* to be read only then */
};

void *publisher_main(void *argument);
