/* Read-only connections to stores, kept between requests. A read is over before its answer is sent,
 * and is stopped at a time limit, so no client can keep the writer's log from being reused. */
#pragma once

#include "query/instances.h"

/* Each has its own share of connections, so that surveys cannot crowd out lookups. */
enum lane {
    LANE_LOOKUP, /* costs as much as its answer is long */
    LANE_HEALTH,
    LANE_SURVEY, /* may go through much of a store */
    LANES,
};

struct reader {
    struct store *store;
    struct instances *instances;
};

struct reading {
    enum lane lane;
    /* Begins and ends its own transaction. It is called again, with `out` as it was, if the store
     * turns out to have been migrated or replaced. */
    bool (*read)(const struct reader *reader, void *context, struct buffer *out,
                 struct error *error);
    void *context;
};

struct readers *readers_new(int64_t limit_ms);
void readers_free(struct readers *readers);
/* Any thread may call it. The error is `busy` if a later attempt might work. */
bool readers_read(struct readers *readers, const char *folder, struct reading reading,
                  struct buffer *out, struct error *error);
/* Gives back the memory and files of those that have not been used for a while. */
void readers_close_idle(struct readers *readers);
