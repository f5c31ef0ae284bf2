#include "batch/sighting.h"

#include "batch/batch.h"
#include "batch/record.h"

enum {
    LEAST_MS_BETWEEN_SNAPSHOTS = 1000
};

/* The latest run of rows with one position, of one upstream in one partition. */
struct run {
    uint64_t name;
    struct stamp last;
    int64_t rows;
    bool is_unsteady;
};

static struct run *find_run(struct catalog *catalog, const struct record *record,
                            const struct stamp *stamp)
{
    uint64_t name = (uint64_t)stamp->upstream << 33 | (uint64_t)record->is_backfill << 32 |
                    (uint32_t)stamp->partition;
    struct run *run = map_get(&catalog->sighted, (struct slice){(const char *)&name, sizeof name});
    if (!run) {
        run = arena_new(&catalog->arena, sizeof *run);
        run->name = name;
        map_put(&catalog->sighted, (struct slice){(const char *)&run->name, sizeof name}, run);
    }
    return run;
}

static bool is_too_soon(const struct run *run, const struct stamp *stamp)
{
    return stamp->has_time && run->last.has_time
               ? (uint64_t)stamp->time_ms - (uint64_t)run->last.time_ms < LEAST_MS_BETWEEN_SNAPSHOTS
               : run->rows == 1;
}

void sighting_add(struct catalog *catalog, struct batch *batch, const struct record *record,
                  struct sighting sighting)
{
    const struct stamp *stamp = &sighting.stamp;
    if (!stamp->has_position || stamp->upstream == NO_UPSTREAM)
        return;
    struct run *run = find_run(catalog, record, stamp);
    bool is_first = !stamp_same_position(stamp, &run->last);
    bool was_unsteady = run->is_unsteady;
    if (is_first) {
        run->is_unsteady = is_too_soon(run, stamp);
        run->rows = 0;
    }
    run->last = *stamp;
    run->rows++;
    if (run->is_unsteady ? was_unsteady : !is_first && sighting.mark == SNAPSHOT_ROW)
        return;
    sighting.mark = run->is_unsteady ? SNAPSHOT_UNSTEADY : sighting.mark;
    sighting.topic = arena_copy(&batch->arena, slice_of(record->topic ? record->topic : "")).data;
    sighting.offset = record->offset;
    LIST_ADD(batch->offsets.sightings, sighting);
    batch->closed |= is_first && !run->is_unsteady;
}
