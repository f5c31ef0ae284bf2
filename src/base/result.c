#include "base/result.h"

void result_add_name(struct result *result, const char *name)
{
    LIST_ADD(result->names, arena_copy(&result->arena, slice_of(name ? name : "")).data);
}

void result_add_value(struct result *result, struct value value)
{
    LIST_ADD(result->values, value_keep(value, &result->arena));
}

size_t result_find_column(const struct result *result, const char *name)
{
    size_t column = 0;
    while (column < result->names.count && strcasecmp(result->names.items[column], name) != 0)
        column++;
    return column;
}

void result_clear(struct result *result)
{
    arena_reset(&result->arena);
    result->names.count = result->values.count = 0;
}

void result_free(struct result *result)
{
    arena_free(&result->arena);
    free(result->names.items);
    free(result->values.items);
    *result = (struct result){0};
}
