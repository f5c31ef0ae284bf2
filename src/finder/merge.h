/* What a change does to the rows at its keys: the rules in docs/changes.md. */
#pragma once

#include "batch/change.h"
#include "finder/slots.h"

enum outcome {
    OUTCOME_APPLIED,
    OUTCOME_STALE,
    OUTCOME_IGNORED, /* a delete of an unknown row */
    OUTCOME_KINDS,
};

/* `slot` is that of the change's key. The change's values become the row's. */
enum outcome merge_change(struct slots *slots, struct slot *slot, struct change *change);
void merge_truncate(struct slots *slots, struct slot *slot, const struct stamp *truncate);
/* Corrects the values that key changes took from rows which the truncate had ended. */
void merge_resolve_doubts(struct slots *slots, const struct stamp *truncate);
/* Removes a row of our own accord. Its key keeps its position, as after a tombstone. */
void merge_removal(struct slots *slots, struct slot *slot);
/* Whether a truncate has covered a change with that stamp. */
bool merge_is_truncated(const struct slots *slots, const struct stamp *stamp);
/* Whether it has, and the row is to be merged and kept out of sight all the same: a delete that
 * came before the truncate may yet have to pass through it. See cascade.h. */
bool merge_is_hidden(const struct slots *slots, const struct stamp *stamp);
