/* Works out how a tree is stored: the order of columns, the routes, and which links need entries.
 */
#pragma once

#include "base/buffer.h"
#include "staging/staging.h"

bool plan_make(struct staging *staging, struct error *error);
/* One line for each thing on which stored data depends. Plans with the same lines share stores. */
void plan_describe(const struct staging *staging, struct buffer *out);
