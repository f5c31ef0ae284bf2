/* What a finder tells its workers besides rows. A shard has only some of a table's rows, so it
 * cannot learn from those which columns the table has, or why a row lacks one. */
#pragma once

#include "feed/render.h"
#include "store/row.h"

/* Starts zeroed. */
struct told_columns {
    size_t count;
    struct buffer value;
};

/* The message that lists every table's columns, unless the workers have been told of them all.
 * They serve nothing until they have had one, so it must not be sent during a back-fill. */
bool columns_find_news(struct told_columns *told, const struct store *store,
                       struct feed_message *message);
/* Adds the members "partial" and "unknown" to a row's message, where they apply. */
void columns_write_lacking(struct buffer *out, const char *const *names, const struct row *row,
                           size_t width);
