#include "store/row.h"

#include "base/bounds.h"

/* meta: flags, stamp, commit, the values that have no SQL column, then pairs of column and kind
 * for the values whose kind SQL does not show. */
enum {
    FLAG_PARTIAL = 1,
    FLAG_HAS_ASIDE = 2,
    FLAG_VACATED = 4,
    FLAG_OVERFLOW = 8,
    KIND_BORROWED = 0x80,
};

size_t row_sql_width(size_t width)
{
    return width < MAX_SQL_COLUMNS ? width : MAX_SQL_COLUMNS;
}

static enum value_kind kind_of_sql_null(const struct row *row)
{
    return row->partial ? VALUE_ABSENT : VALUE_NULL;
}

void row_pack(struct buffer *out, const struct row *row, size_t in_sql, size_t width)
{
    const unsigned plain_kinds = 1U << VALUE_INTEGER | 1U << VALUE_REAL | 1U << VALUE_TEXT |
                                 1U << VALUE_BLOB | 1U << kind_of_sql_null(row);
    while (width > in_sql && row->values[width - 1].kind == kind_of_sql_null(row) &&
           !row->values[width - 1].borrowed)
        width--;
    buffer_add_byte(out, (row->partial ? FLAG_PARTIAL : 0) | (row->has_aside ? FLAG_HAS_ASIDE : 0) |
                             (row->vacated ? FLAG_VACATED : 0) |
                             (width > in_sql ? FLAG_OVERFLOW : 0));
    stamp_pack(out, &row->stamp);
    buffer_add_varint(out, (uint64_t)row->commit);
    if (width > in_sql)
        values_pack(out, row->values + in_sql, width - in_sql);
    for (size_t column = 0; column < in_sql; column++) {
        const struct value *value = &row->values[column];
        if (value->borrowed || !(plain_kinds >> value->kind & 1)) {
            buffer_add_varint(out, column);
            buffer_add_byte(out, value->kind | (value->borrowed ? KIND_BORROWED : 0));
        }
    }
}

void row_unpack(struct slice meta, struct row *row, size_t in_sql, size_t width)
{
    unsigned flags = take_byte(&meta);
    row->partial = flags & FLAG_PARTIAL;
    row->has_aside = flags & FLAG_HAS_ASIDE;
    row->vacated = flags & FLAG_VACATED;
    stamp_unpack(&meta, &row->stamp);
    row->commit = (int64_t)take_varint(&meta);
    for (size_t column = 0; column < width; column++)
        if (column >= in_sql || row->values[column].kind == VALUE_NULL)
            row->values[column] = (struct value){.kind = kind_of_sql_null(row)};
    if (flags & FLAG_OVERFLOW)
        values_unpack(&meta, row->values + in_sql, width - in_sql);
    while (meta.size) {
        size_t column = take_varint(&meta);
        unsigned tag = take_byte(&meta);
        struct value noted = {.kind = tag & ~(unsigned)KIND_BORROWED};
        /* A store that was edited by hand must not turn an integer into a pointer. */
        if (column < in_sql && value_has_bytes(&noted) == value_has_bytes(&row->values[column])) {
            row->values[column].kind = noted.kind;
            row->values[column].borrowed = tag & KIND_BORROWED;
        }
    }
}

void row_read(const struct tree *rows, struct row *row, size_t width)
{
    size_t in_sql = row_sql_width(width);
    for (size_t column = 0; column < in_sql; column++)
        row->values[column] = tree_value(rows, column);
    row_unpack(tree_bytes(rows, in_sql), row, in_sql, width);
}

void row_keep(struct row *row, size_t width, struct arena *arena)
{
    for (struct value *value = row->values; value < row->values + width; value++)
        if (value_has_bytes(value))
            value->data = memcpy(arena_bytes(arena, value->size), value->data, value->size);
}

bool row_is_incomplete(const struct row *row, size_t width)
{
    for (size_t column = 0; column < width; column++)
        if (row->values[column].kind == VALUE_UNKNOWN)
            return true;
    return false;
}
