/* One change to one row, whatever format it came in. All writes to a source are one of these. */
#pragma once

#include "base/value.h"
#include "batch/stamp.h"

enum change_kind {
    CHANGE_INSERT, /* a whole row, from a snapshot too */
    CHANGE_UPDATE,
    CHANGE_DELETE,
    CHANGE_LOAD, /* a whole row that was read from the source, and so has no position */
};

enum {
    /* For `read_after`: the row may be of any age, so it loses to all that the stream has said. */
    READ_AT_ANY_TIME = -1
};

struct change {
    enum change_kind kind;
    struct stamp stamp;
    struct slice key;
    /* Not empty in a key change. An update or insert has the old key here, a delete the new one. */
    struct slice other_key;
    struct value *values;
    size_t width;       /* how many columns the source was known to have */
    int64_t read_after; /* of a load: the last commit before the read began */
};

/* Packs all but the key, which a batch sorts by. */
static inline void change_pack(struct buffer *out, const struct change *change)
{
    buffer_add_sized(out, change->other_key);
    buffer_add_byte(out, change->kind);
    if (change->kind == CHANGE_LOAD)
        buffer_add_signed(out, change->read_after);
    stamp_pack(out, &change->stamp);
    values_pack(out, change->values, change->width);
}

static inline struct slice change_other_key(struct slice packed)
{
    return take_sized(&packed);
}

/* `change->values` must have room for `capacity` values, all absent. */
static inline void change_unpack(struct slice packed, struct change *change, size_t capacity)
{
    change->other_key = take_sized(&packed);
    change->kind = (enum change_kind)take_byte(&packed);
    change->read_after = change->kind == CHANGE_LOAD ? take_signed(&packed) : 0;
    stamp_unpack(&packed, &change->stamp);
    change->width = values_unpack(&packed, change->values, capacity);
}
