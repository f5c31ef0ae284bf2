/* What kind of value messages have brought for each column of a source. */
#pragma once

#include "store/store.h"

/* From some of the stored rows; TYPE_AS_SENT for a column that has shown none, or several. The
 * array has one for each of the store's columns, and the caller frees it. */
enum type_kind *sample_column_types(struct store *store, const struct source *source);
