/* Dead letters that are about erased instances. A letter may not even be JSON, so its text is
 * searched for "column":value, for the keys and links of the tables that it could be for. */
#pragma once

#include "store/erasures.h"
#include "store/store.h"

/* Sets `is_erased` on those of a batch. */
void erased_letters_screen(struct erasures *erasures, const struct staging *staging,
                           struct batch *batch);
/* Deletes those in the store, and returns how many. */
int64_t erased_letters_delete(struct erasures *erasures, struct store *store);
