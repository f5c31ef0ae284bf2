/* Removes rows that no message has deleted, a slice at a time so that the stream is not held up. */
#pragma once

#include "finder/finder.h"
#include "store/row.h"

struct sweep {
    const struct source *source;
    bool (*condemns)(struct sweep *sweep, const struct row *row);
    bool takes_subtrees; /* also the rows that a condemned one owns; see table_is_owned */

    /* These start zeroed. The caller frees `resume`. */
    struct buffer resume;
    int64_t removed;
};

/* Inside the writer's transaction. True once it has been through the whole source. */
bool finder_sweep(struct finder *finder, struct sweep *sweep);

/* The same for the table's orphans that have waited since before that time. `sweep` needs only to
 * start zeroed. */
bool finder_expire(struct finder *finder, const struct table *table, int64_t before_ms,
                   struct sweep *sweep);
