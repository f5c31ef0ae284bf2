#include "batch/sighting.h"

#include "base/hash.h"
#include "batch/batch.h"
#include "batch/record.h"

void sighting_add(struct catalog *catalog, struct batch *batch, const struct record *record,
                  struct sighting sighting)
{
    const struct stamp *stamp = &sighting.stamp;
    if (!stamp->has_position || stamp->upstream == NO_UPSTREAM)
        return;
    uint64_t name[POSITION_WORDS + 2] = {
        (uint64_t)stamp->upstream << 32 | (uint32_t)stamp->partition,
        hash_chain(hash_bytes(slice_of(record->topic)), record->is_backfill)};
    memcpy(name + 2, stamp->position, sizeof stamp->position);
    struct slice key = {(const char *)name, sizeof name};
    bool is_first = !map_get(&catalog->sighted, key);
    if (is_first)
        map_put(&catalog->sighted, arena_copy(&catalog->arena, key), catalog);
    else if (sighting.mark == SNAPSHOT_ROW)
        return;
    sighting.topic = arena_copy(&batch->arena, slice_of(record->topic ? record->topic : "")).data;
    sighting.offset = record->offset;
    LIST_ADD(batch->offsets.sightings, sighting);
    batch->closed |= is_first;
}
