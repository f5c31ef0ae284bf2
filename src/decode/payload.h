/* The bytes of a key or value, JSON or Avro, to JSON nodes and the types of the row in them. */
#pragma once

#include "decode/avro.h"
#include "decode/frames.h"

struct payload {
    const struct json *json; /* NULL if there are no bytes, or a problem */
    const struct row_types *types;
    const char *problem;
    bool may_pass; /* the problem is not the message's, and it should be read again later */
};

/* Starts zeroed but for `frames.registry`. */
struct payload_reader {
    struct frames frames;
    struct avro_reader avro;
    struct json_parser *parser;
    struct connect_schemas schemas;
};

/* A payload lasts until its reader's next call, and no longer than `arena`. */
struct payload payload_read_value(struct payload_reader *reader, const struct record *record,
                                  struct arena *arena);
/* `bytes` is the record's key, or a header that holds a key. */
struct payload payload_read_key(struct payload_reader *reader, const struct record *record,
                                struct slice bytes, struct arena *arena);
void payload_reader_free(struct payload_reader *reader);
