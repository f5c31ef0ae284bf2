/* After a table has been sent whole again: removes the rows that were not among those sent, as the
 * source deleted them during a gap. */
#pragma once

#include "engine/task.h"
#include "store/snapshots.h"

/* What shows that a source was sent whole. Starts zeroed. */
struct resweep {
    const struct source *source;
    struct snapshot_parts parts; /* of the connector's snapshots; or if there are none, */
    int64_t since;               /* the commit after which all rows were sent */
    bool is_load;                /* and then not through the topics */
    struct arena arena;
};

/* `since` is the operator's word for it, or -1. Fails unless it is safe to sweep, as far as the
 * store can tell: it cannot know whether a topic has more of the snapshot. */
bool resweep_plan(struct resweep *plan, struct store *store, const struct source *source,
                  int64_t since, struct error *error);
int64_t resweep_count(const struct resweep *plan, struct store *store);
void resweep_free(struct resweep *plan);

/* Sweeps, and forgets the source's gaps. It answers with the number of rows, signed. */
extern const struct task_kind resweep_task;
/* The task fails if the store no longer has the snapshot that the plan was made for. */
void resweep_pack(struct buffer *out, const struct resweep *plan, int64_t since);
