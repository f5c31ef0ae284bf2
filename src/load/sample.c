#include "load/sample.h"

#include "store/layout.h"
#include "store/row.h"

enum {
    ROWS_FROM_EACH_END = 1000
};

static enum type_kind type_of(const struct value *value)
{
    switch (value->kind) {
    case VALUE_INTEGER:
    case VALUE_REAL:
    case VALUE_FRACTION:
        return TYPE_DECIMAL;
    case VALUE_BOOLEAN:
        return TYPE_BOOLEAN;
    case VALUE_BLOB:
        return TYPE_BINARY;
    default:
        return TYPE_TEXT;
    }
}

/* `seen` has a bit for each type. */
static void sample_rows(struct store *store, const struct source *source, const char *direction,
                        unsigned *seen)
{
    size_t width = store_width(store, source);
    size_t in_sql = row_sql_width(width);
    struct buffer sql = {0};
    buffer_add_text(&sql, "SELECT ");
    for (size_t column = 0; column < in_sql; column++)
        buffer_format(&sql, "c%zu, ", column);
    buffer_format(&sql, "meta FROM %s ORDER BY c0 %s LIMIT %d", layout_rows(source, width).name,
                  direction, ROWS_FROM_EACH_END);
    struct row row = {.values = memory_new(width, sizeof *row.values)};
    sqlite3_stmt *query = db_query(&store->db, buffer_text(&sql), "");
    while (db_step(&store->db, query)) {
        for (size_t column = 0; column < in_sql; column++)
            row.values[column] = db_column(query, (int)column);
        row_unpack(db_column_bytes(query, (int)in_sql), &row, in_sql, width);
        for (size_t column = 0; row.stamp.upstream != NO_UPSTREAM && column < width; column++)
            if (!value_is_null(&row.values[column]))
                seen[column] |= 1U << type_of(&row.values[column]);
    }
    free(row.values);
    buffer_free(&sql);
}

enum type_kind *sample_column_types(struct store *store, const struct source *source)
{
    size_t width = store_width(store, source);
    unsigned *seen = memory_new(width, sizeof *seen);
    sample_rows(store, source, "ASC", seen);
    sample_rows(store, source, "DESC", seen); /* where an older load has left the stream's rows */
    enum type_kind *types = memory_new(width, sizeof *types);
    for (size_t column = 0; column < width; column++)
        if (__builtin_popcount(seen[column]) == 1)
            types[column] = (enum type_kind)__builtin_ctz(seen[column]);
    free(seen);
    return types;
}
