/* Keys as byte strings. memcmp orders them as SQLite orders their columns, and the key of some
 * leading columns is a prefix of the key of all. The values must be in canonical form. */
#pragma once

#include "base/arena.h"
#include "base/value.h"

void key_add(struct buffer *key, const struct value *value);
/* Appends `columns` of `row`. If one is NULL, which equals nothing, appends none and is false. */
bool key_add_columns(struct buffer *key, const struct value *row, const size_t *columns,
                     size_t count);
/* Consumes one column. The value borrows from `key`, or from `arena`. */
struct value key_take(struct slice *key, struct arena *arena);
/* The part of `key` that holds its first `count` columns. */
struct slice key_prefix(struct slice key, size_t count);
