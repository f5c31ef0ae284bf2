/* Which sources a message is for, from the table that it names and the topic that it came on. */
#pragma once

#include "base/buffer.h"
#include "batch/batch.h"
#include "decode/event.h"

struct target {
    const struct source *source;
    uint32_t upstream;
};

struct address {
    const char *table; /* as it is counted if no source wants it */
    size_t count;
    struct target *targets;
    const struct topic_switch *topic_switch; /* chooses among the targets, or NULL */
    const char *refusal; /* why some source that it matches cannot take it, or NULL */
};

/* Starts zeroed but for `staging` and `catalog`. */
struct address_book {
    const struct staging *staging;
    struct catalog *catalog;
    struct arena arena;
    struct map known;
    struct buffer name;
};

/* An event with no table goes by its topic, which may be NULL. Lasts until the next call. */
const struct address *address_find(struct address_book *book, const struct event *event,
                                   const char *topic, struct batch *batch);
void address_book_free(struct address_book *book);
