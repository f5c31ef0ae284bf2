/* Where records come from: Kafka or capture files. One thread reads; `committed` is the writer's.
 */
#pragma once

#include "base/error.h"
#include "batch/record.h"

enum input_status {
    INPUT_RECORD,
    INPUT_BEHIND, /* none this time, but more are waiting */
    INPUT_IDLE,   /* caught up */
    INPUT_END,
    INPUT_FAILED,
};

struct input {
    /* Waits up to `wait_ms` for a record. */
    enum input_status (*next)(struct input *input, int wait_ms, struct record *record,
                              struct error *error);
    /* Moves the offsets past the record that `next` has just given, which ends that record. */
    void (*accept)(struct input *input, const struct record *record);
    /* Brings `done`, `total` and the offsets up to date. Call it before the offsets are copied. */
    void (*measure)(struct input *input);
    /* Optional. Gets the offsets of each commit, and NULL now and then in between. */
    void (*committed)(struct input *input, const struct offsets *offsets);
    void (*close)(struct input *input);

    bool moved;              /* the offsets did, though no record was given */
    int64_t already_applied; /* records that were passed over for that reason */
    int64_t done, total;     /* in any one unit; `total` is 0 if it is not known */
};
