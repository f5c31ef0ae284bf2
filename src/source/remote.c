#include "source/remote.h"

#include "base/number.h"

/* Appends the name in quotes, and gives it without. */
static const char *add_part(struct odbc *odbc, struct buffer *sql, struct slice part, bool folded,
                            struct arena *arena)
{
    size_t start = sql->size;
    odbc_quote_name(odbc, sql, part, folded);
    return arena_copy(arena, (struct slice){sql->data + start + 1, sql->size - start - 2}).data;
}

/* The last two parts of the pattern, or the last if the database has no schemas. */
static void name_table(struct odbc *odbc, const char *pattern, bool folded,
                       struct remote_table *table)
{
    struct arena *arena = &table->columns.arena;
    const char *dot = strrchr(pattern, '.');
    struct buffer name = {0};
    if (dot && odbc_dialect(odbc) != DIALECT_SQLITE) {
        const char *start = memrchr(pattern, '.', (size_t)(dot - pattern));
        start = start ? start + 1 : pattern;
        table->schema =
            add_part(odbc, &name, (struct slice){start, (size_t)(dot - start)}, folded, arena);
        buffer_add_byte(&name, '.');
    }
    table->table = add_part(odbc, &name, slice_of(dot ? dot + 1 : pattern), folded, arena);
    table->name = arena_copy(arena, buffer_slice(&name)).data;
    buffer_free(&name);
}

/* staging.xml ignores case and quoted names do not, so this tries it as written, then folded. */
const char *remote_find(struct odbc *odbc, const char *pattern, struct remote_table *table)
{
    const char *problem = NULL;
    for (int folded = 0; folded < 2 && (problem || !folded); folded++) {
        name_table(odbc, pattern, folded, table);
        const char *sql =
            arena_format(&table->columns.arena, "SELECT * FROM %s WHERE 1 = 0", table->name);
        problem = odbc_query(odbc, sql, NULL, 0, &table->columns);
    }
    return problem;
}

void remote_mark_decimals(const struct source *source, struct result *rows)
{
    size_t width = rows->names.count;
    LIST_EACH (column, source->columns) {
        size_t place = column->type.base64 ? result_find_column(rows, column->name) : width;
        for (size_t at = place; place < width && at < rows->values.count; at += width) {
            struct value *value = &rows->values.items[at];
            if (value->kind == VALUE_TEXT && number_is_json(value_bytes(value), &rows->arena))
                value->kind = VALUE_FRACTION;
        }
    }
}
