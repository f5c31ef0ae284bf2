/* Changes a store to fit another staging.xml, in one transaction: readers see it before or after,
 * and a kill leaves it as it was. What must come from the topics is left as back-fills. */
#pragma once

#include "base/buffer.h"
#include "staging/staging.h"

struct migrate_settings {
    bool dry_run;
    bool drop;          /* stored rows and values may go */
    bool no_reread;     /* convert stored rows, and leave it at that */
    const char *rename; /* "TABLE.OLD=NEW", separated by commas; or NULL */
};

/* Adds the plan to `plan`, a line for each step, even if it is then refused. Afterwards `staging`
 * is only fit to be freed. */
bool migrate(const char *folder, struct staging *staging, const struct migrate_settings *settings,
             struct buffer *plan, struct error *error);
