/* Where a connector's snapshot of a table begins in each partition, and that it has ended. */
#pragma once

#include "batch/stamp.h"

/* What a message says of its place in a snapshot of whole tables. */
enum snapshot_mark {
    SNAPSHOT_NONE,
    SNAPSHOT_ROW,
    SNAPSHOT_LAST_OF_TABLE,
    SNAPSHOT_LAST,
    SNAPSHOT_UNSTEADY, /* its rows do not share a position, so there is no telling where it began */
};

struct sighting {
    size_t source;
    struct stamp stamp; /* all rows of one snapshot have one position */
    const char *topic;  /* or "" */
    int64_t offset;
    enum snapshot_mark mark;
};

struct batch;
struct catalog;
struct record;

/* For each snapshot row. The first in a partition closes the batch, so that commit numbers tell the
 * rows that came before the snapshot from those that came after. */
void sighting_add(struct catalog *catalog, struct batch *batch, const struct record *record,
                  struct sighting sighting);
