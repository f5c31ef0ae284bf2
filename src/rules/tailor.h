/* Runs a ruleset on each message, for the decoder, and counts which rule touched which. */
#pragma once

#include "batch/catalog.h"
#include "decode/decoder.h"
#include "rules/ruleset.h"
#include "store/rule_state.h"

/* Borrows both. */
struct adapter *tailor_new(const struct ruleset *ruleset, const struct catalog *catalog);
void tailor_free(struct adapter *adapter);
/* Moves to `uses` what has been counted since the last call, with its text in `arena`. */
void tailor_take_uses(struct adapter *adapter, struct rule_uses *uses, struct arena *arena);
