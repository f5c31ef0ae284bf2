/* The decoder's state, and the steps that its files share. Each step that can fail returns NULL,
 * or why it did. */
#pragma once

#include "batch/change.h"
#include "decode/address.h"
#include "decode/decoder.h"
#include "decode/payload.h"

/* A change that waits for decoder_accept. Its key and packed form lie in the decoder's `output`. */
struct pending {
    size_t source;
    size_t key_size, packed_size;
};

struct decoder {
    const struct staging *staging;
    size_t max_message_bytes;
    struct switcher *switcher;
    struct adapter *adapter; /* or NULL */
    struct address_book addresses;
    struct payload_reader values, keys;
    struct converter converter;
    struct image_reader **readers; /* by source */
    struct json_parser *maxwell_parser;
    struct buffer key, other_key;
    bool deletes_by_tombstone; /* the last row came in a form that has no other sign of a delete */

    /* The current message. */
    struct event event;
    const struct row_types *types;
    const struct address *address;
    const char *passed_over;
    bool is_tombstone, repeats_delete, is_adapted;
    bool may_retry;
    uint64_t delete_hash;
    LIST(struct pending) pending;
    struct buffer output;
};

/* ---- keys.c ---- */

/* Encodes the row's key into `decoder->key`, taking columns that it lacks from wherever else the
 * message has them. */
const char *keys_find(struct decoder *decoder, const struct source *source,
                      const struct record *record, struct value *values);
/* The other key of a key change: from an update's before-image, or else from a header. */
const char *keys_find_other(struct decoder *decoder, const struct source *source,
                            const struct record *record, struct change *change);
/* The same for message keys that are equal as values, however they are written. Never 0. */
uint64_t keys_hash(struct decoder *decoder, const struct record *record);

/* ---- changes.c ---- */

/* Adds to `pending` what the event's current row does to one source. */
const char *changes_read(struct decoder *decoder, const struct target *target,
                         const struct record *record, struct batch *batch);
/* The same for a row that was read from the source database after that commit. */
const char *changes_load(struct decoder *decoder, const struct source *source,
                         const struct record *record, int64_t read_after, struct batch *batch);

/* ---- keyless.c ---- */

#define KEYLESS_NEEDS_WHOLE_ROWS                                                                   \
    "a table with key=\"*\" needs whole rows, before and after; in PostgreSQL, set its REPLICA "   \
    "IDENTITY to FULL"

/* Gives a row that has been read its key, in its values and in `decoder->key`. */
const char *keyless_make_key(struct decoder *decoder, const struct source *source,
                             struct change *change);
/* Whether an update or delete has the row as it was, as far as can be told. */
bool keyless_has_whole_before(const struct event *event);

/* ---- switched.c ---- */

/* changes_read for the source that the topic's switch chooses. */
const char *switched_read(struct decoder *decoder, const struct record *record,
                          struct batch *batch);

/* ---- tombstones.c ---- */

/* Makes the event of a null value. */
void tombstones_read(struct decoder *decoder, const struct record *record);
/* Notes a delete's key, or finds that a tombstone only repeats the delete before it. */
void tombstones_pair(struct decoder *decoder, const struct record *record);
