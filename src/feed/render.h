/* A mark in the outbox, to the message that says how things now stand; see docs/feed.md. */
#pragma once

#include "store/store.h"

enum {
    EVERY_PARTITION = -1
};

/* It lasts until the next call. */
struct feed_message {
    int32_t partition;
    struct slice key;
    struct slice value; /* none for a tombstone */
};

/* `store` is a reader's. The rest is for inside its read transactions. */
struct renderer *renderer_open(struct store *store, enum feed_form form, int partitions);
void renderer_close(struct renderer *renderer);
/* Lets go of the cursors, which is needed before the transaction ends. */
void renderer_rest(struct renderer *renderer);

struct feed_message renderer_render(struct renderer *renderer, struct slice mark);

/* How far a listing has come. Starts zeroed; the caller frees `entry`. */
struct listing_place {
    size_t signal;
    struct buffer entry;
};

/* Appends sized marks for all that the store holds, from `place`, which it moves on. It stops at
 * about `bytes`, and is false once there are no more. */
bool renderer_list(struct renderer *renderer, struct listing_place *place, size_t bytes,
                   struct buffer *marks);

/* Where an instance's messages go: as Java's default partitioner would place its IID. */
int32_t feed_partition_of(struct slice iid, int partitions);
