/* The bytes of a key or value, to JSON nodes and the types of the row in them. */
#pragma once

#include "decode/connect.h"

struct payload {
    const struct json *json; /* NULL if there is a problem */
    const struct row_types *types;
    const char *problem;
    bool may_pass; /* the problem is not the message's, and it should be read again later */
};

/* Starts zeroed. */
struct payload_reader {
    struct json_parser *parser;
    struct connect_schemas schemas;
};

/* `parsed` is the JSON of `bytes` if the caller has that, else NULL. The payload lasts until the
 * next call, and its problem as long as `arena`. */
struct payload payload_read(struct payload_reader *reader, struct slice bytes,
                            const struct json *parsed, struct arena *arena);
void payload_reader_free(struct payload_reader *reader);
