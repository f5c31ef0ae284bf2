/* A source row, and its `meta` field: all that is known of it that SQL columns cannot hold. */
#pragma once

#include "batch/stamp.h"
#include "store/tree.h"

struct row {
    struct value *values; /* one for each of the source's columns */
    struct stamp stamp;
    int64_t commit; /* the one that last wrote it */
    bool partial;   /* never seen whole, so a column that it lacks is unknown rather than NULL */
    bool has_aside; /* it landed on another row, which waits for its own key change */
    bool vacated;   /* the key change at its position has already taken that other row */
};

/* The first `in_sql` values are stored elsewhere, and only their kinds are noted. */
void row_pack(struct buffer *out, const struct row *row, size_t in_sql, size_t width);
/* `row->values` must hold those first values already. The others borrow from `meta`. */
void row_unpack(struct slice meta, struct row *row, size_t in_sql, size_t width);
/* Reads the row at the cursor into `row->values`, which borrow from it. */
void row_read(const struct tree *rows, struct row *row, size_t width);
/* Makes the values borrow from the arena instead. */
void row_keep(struct row *row, size_t width, struct arena *arena);
bool row_is_incomplete(const struct row *row, size_t width);

size_t row_sql_width(size_t width);
