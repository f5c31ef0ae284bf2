#include "batch/record.h"

#include "base/hash.h"

#include <inttypes.h>

const char *record_origin(const struct record *record, struct arena *arena)
{
    if (record->partition)
        return arena_format(arena, "%s[%" PRId32 "]@%" PRId64, record->topic,
                            record->partition->number, record->offset);
    return arena_format(arena, "%s:%" PRId64, record->file, record->line);
}

uint64_t record_hash(const struct record *record)
{
    return hash_chain(hash_bytes(record->key), hash_bytes(record->value)) | 1;
}

bool record_is_repeat(const struct record *record, const char **problem)
{
    const struct partition *partition = record->partition;
    if (record->offset >= partition_next(partition))
        return false;
    if (!partition_has_applied(partition, record->offset))
        *problem = "lies before or between the offsets that this store has applied; replay the "
                   "captures in order into a new store";
    else if (record->offset == partition->last_offset && partition->last_hash && !record->damage &&
             partition->last_hash != record_hash(record))
        *problem = "is not the message that this store applied there, so the topic was "
                   "re-created; replay it into a new store";
    return true;
}

void record_mark_applied(const struct record *record)
{
    struct partition *partition = record->partition;
    partition_advance(partition, (struct range){record->offset, record->offset + 1});
    partition->last_offset = record->offset;
    partition->last_hash = record->damage ? 0 : record_hash(record);
}
