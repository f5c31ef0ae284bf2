/* A feed's messages, to changes for a shard: each of the feed's keys is one row there. */
#pragma once

#include "batch/batch.h"

/* `catalog` is the intake's copy, of a staging in ROLE_SHARD. */
struct deltas *deltas_new(const struct staging *staging, struct catalog *catalog);
void deltas_free(struct deltas *deltas);

/* Whether it has read the list of tables, which a finder sends once the feed has all its rows. */
bool deltas_have_tables(const struct deltas *deltas);
/* NULL, or why the message was passed over. A `value` of none is a tombstone. */
const char *deltas_read(struct deltas *deltas, struct slice key, struct slice value,
                        struct batch *batch);
