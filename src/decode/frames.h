/* Confluent's framing: a schema's id or GUID, before a datum or in a header. */
#pragma once

#include "batch/record.h"
#include "decode/avro_schema.h"
#include "registry/registry.h"

struct frame {
    struct slice id; /* with its magic byte; none if the bytes are not framed */
    struct slice datum;
};

struct framed_schema {
    const char *name;             /* the id or GUID */
    const struct avro_type *type; /* NULL if there is a problem */
    const struct row_types *row_types;
    const char *problem;
};

/* Each schema is compiled once. Starts zeroed but for `registry`; with none, no schema is known. */
struct frames {
    struct registry *registry;
    int64_t generation;
    struct arena arena, trial;
    struct map by_id;
};

struct frame frame_of_value(const struct record *record);
/* `bytes` is the record's key, or a header that holds a key. */
struct frame frame_of_key(const struct record *record, struct slice bytes);
bool frame_is_in_header(const struct header *header);

/* NULL if it is to be asked for again later. It lasts until the next call. */
const struct framed_schema *frames_find(struct frames *frames, struct slice id, bool is_needed);
/* These have the registry get the schemas that a record names. False if that is not yet done. */
bool frames_fetch_keys(struct frames *frames, const struct record *record);
bool frames_fetch_all(struct frames *frames, const struct record *record);
void frames_free(struct frames *frames);
