/* An Avro datum, to the nodes that the same message would give as JSON. Arrays and objects get no
 * text. No length or count is believed before the bytes for it are seen to be there. */
#pragma once

#include "decode/avro_schema.h"
#include "decode/convert.h"

/* Copies a datum with some members blanked: null where the type allows it, else zero or empty. */
struct avro_censor {
    bool (*hides)(void *context, const struct json *member);
    void *context;
    struct buffer *out;
};

/* Starts zeroed. */
struct avro_reader {
    const struct avro_censor *censor; /* optional */
    LIST(struct json) nodes;
    struct converter converter;
    struct buffer text;

    /* The current datum. */
    const unsigned char *at, *end, *copied;
    size_t max_nodes, room; /* `room` is no more than that, nor than the capacity */
    const char *problem;
};

/* The nodes borrow from `datum`, and last until the next call. NULL if there is a problem. */
const struct json *avro_read(struct avro_reader *reader, const struct avro_type *type,
                             struct slice datum);
void avro_reader_free(struct avro_reader *reader);
