/* `replay --until`: leaves each partition, or file without offsets, at its first later message. So
 * what was applied has no holes, and another replay can carry on from there. */
#pragma once

#include "base/error.h"
#include "input/peek.h"

#define UNTIL_FORM "an offset, or a time such as 2026-03-01T14:30:00Z"

struct until {
    enum {
        UNTIL_END,
        UNTIL_OFFSET,
        UNTIL_TIME,
    } kind;
    int64_t last; /* the last offset or millisecond to apply */
};

/* A time with no zone is in UTC. */
bool until_parse(const char *text, struct until *until);

/* Messages that must be applied in order. */
struct sequence {
    bool is_held, ends_in_delete;
};

/* Starts zeroed but for `until`, and as a peek does. */
struct cutoff {
    struct until until;
    struct sequence file; /* held as soon as anything in the file is; zero it for the next */
    struct map partitions;
    struct arena arena;
    struct peek peek;
    int64_t held, held_though_earlier;
};

enum cutoff_verdict {
    CUTOFF_PASS,
    CUTOFF_HOLD,
    CUTOFF_FAILED,
};

enum cutoff_verdict cutoff_judge(struct cutoff *cutoff, const struct record *record,
                                 bool was_applied, struct error *error);
/* Logs what was held, and frees the rest. */
void cutoff_finish(struct cutoff *cutoff);
