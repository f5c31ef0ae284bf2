/* Works out how a tree is stored: the order of columns, the routes, and which links need entries.
 */
#pragma once

#include "base/buffer.h"
#include "staging/staging.h"

bool plan_make(struct staging *staging, struct error *error);
/* The number of columns if there is no such name. */
size_t plan_column_index(const struct source *source, const char *name);
/* One line for each thing on which stored data depends. Plans with the same lines share stores. */
void plan_describe(const struct staging *staging, struct buffer *out);
