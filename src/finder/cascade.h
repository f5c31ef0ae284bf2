/* Repeats what a foreign key does at the source and MySQL does not log: <link onDelete>.
 *
 * A row is removed, or its link set to NULL, if a parent with that value ended after the row's last
 * change. Topics are read in any order, so that verdict may have to be taken back: the row's next
 * change may turn out to have moved it in time. So the row is kept as its messages left it
 * (store/past.h), each change applies to that original, and the verdict is reached again. When it
 * differs, so are the verdicts on the row's children. */
#pragma once

#include "finder/finding.h"
#include "finder/merge.h"

struct cascade *cascade_new(struct finder *finder);
void cascade_free(struct cascade *cascade);

static inline bool cascade_concerns(const struct source *source)
{
    return source->leads.count || source->follows.count;
}

/* merge_change, for such a source. */
enum outcome cascade_change(struct cascade *cascade, struct slots *slots, struct slot *slot,
                            struct change *change);
/* merge_truncate, for a row that is hidden (merge_is_hidden). */
void cascade_hide(struct cascade *cascade, struct slots *slots, struct slot *slot);
/* Takes back the deletes that a truncate, once applied, shows to have found no row. */
void cascade_note_truncate(struct cascade *cascade, struct slots *slots,
                           const struct stamp *truncate);
/* Carries the batch's deletes down. All sources must have been settled. */
void cascade_finish(struct cascade *cascade);
