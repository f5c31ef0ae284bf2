/* One message as an input hands it over. Everything in it is borrowed until the next one. */
#pragma once

#include "base/bits.h"
#include "base/json.h"
#include "batch/offsets.h"

struct header {
    struct slice name, value;
};

struct record {
    const char *topic;           /* NULL if not known */
    struct partition *partition; /* NULL if not known */
    int64_t offset;
    const char *file; /* NULL if not from one */
    int64_t line;
    uint64_t *last_delete; /* the file's, as a partition has one; or NULL */
    int64_t letter;        /* the id of the dead letter that it retries, or 0 */

    struct slice key, value;
    const struct header *headers;
    size_t header_count;

    /* As the broker gave them, where the input knows. */
    const char *time_type;
    int64_t time_ms;
    int32_t broker;

    const struct bits *only_sources; /* by id, if the others are not to have it now; else NULL */
    bool is_backfill;                /* the store has read it before */
    const struct json *parsed;       /* the value, if the input has had to parse it */
    const char *damage;              /* why the input could not recover the message, or NULL */
};

/* "TOPIC[PARTITION]@OFFSET", or else "FILE:LINE". */
const char *record_origin(const struct record *record, struct arena *arena);
/* Where its partition, or else its file, notes a delete for the tombstone after it; or NULL. */
static inline uint64_t *record_last_delete(const struct record *record)
{
    return record->partition ? &record->partition->last_delete : record->last_delete;
}
/* Never 0. */
uint64_t record_hash(const struct record *record);
/* Whether the record lies before its partition's next offset. If it is not one that was applied,
 * `problem` says so, in words that follow its origin. */
bool record_is_repeat(const struct record *record, const char **problem);
/* Notes the record as applied, and as its partition's last. */
void record_mark_applied(const struct record *record);
