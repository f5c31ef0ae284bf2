/* Rows with named columns, from a function or a source database. Starts zeroed. */
#pragma once

#include "base/arena.h"
#include "base/value.h"

struct result {
    struct arena arena;
    LIST(const char *) names;
    LIST(struct value) values; /* row after row */
};

/* These copy the bytes. */
void result_add_name(struct result *result, const char *name);
void result_add_value(struct result *result, struct value value);
/* The number of columns if there is no such name. Ignores case. */
size_t result_find_column(const struct result *result, const char *name);
void result_clear(struct result *result);
void result_free(struct result *result);

static inline size_t result_row_count(const struct result *result)
{
    return result->names.count ? result->values.count / result->names.count : 0;
}

static inline const struct value *result_row(const struct result *result, size_t row)
{
    return result->values.items + row * result->names.count;
}

static inline struct value value_keep(struct value value, struct arena *arena)
{
    if (value_has_bytes(&value))
        value.data = arena_copy(arena, value_bytes(&value)).data;
    return value;
}
