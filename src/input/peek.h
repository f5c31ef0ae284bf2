/* A look at what a message says, for an input that must know before the decoder gets it. */
#pragma once

#include "batch/record.h"
#include "decode/event.h"
#include "decode/payload.h"

/* Starts zeroed but for `values.frames.registry`. */
struct peek {
    struct payload_reader values;
    struct arena arena;

    /* These last until the next look. */
    struct event event;
    bool is_tombstone;
};

/* Whether the record is a change to a table, or a tombstone. */
bool peek_at(struct peek *peek, const struct record *record);
void peek_free(struct peek *peek);
