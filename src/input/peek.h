/* A look at what a message says, for an input that must know before the decoder gets it. */
#pragma once

#include "batch/record.h"
#include "decode/connect.h"
#include "decode/event.h"

/* Starts zeroed. */
struct peek {
    struct json_parser *parser;
    struct connect_schemas schemas;
    struct arena arena;

    /* These last until the next look. */
    struct event event;
    bool is_tombstone;
};

/* Whether the record is a change to a table, or a tombstone. */
bool peek_at(struct peek *peek, const struct record *record);
void peek_free(struct peek *peek);
