/* Whether a store's writer is keeping up, and if it has paused, why. */
#pragma once

#include "store/presence.h"

struct progress {
    enum presence writer;
    char cause[512];  /* of a pause */
    int64_t batch_ms; /* when a batch was last committed, or 0 */
    int64_t lag;      /* messages, as of then */
    int64_t lag_ms;   /* how long the oldest of them has waited; while paused, at most that */
    int64_t log_bytes;
};

/* Inside a read transaction. */
struct progress progress_read(struct store *store);
void progress_write_members(const struct progress *progress, struct buffer *out);
