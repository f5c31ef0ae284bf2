#include "source/schema.h"

#include "base/number.h"

#include <sql.h>
#include <sqlext.h>

/* Places in the results of the catalog functions, which ODBC fixes. A table is three of them: its
 * catalog, its schema and its name. */
enum {
    AT_TABLE = 0,
    AT_COLUMN = 3,
    AT_KEY_SEQUENCE = 4,

    AT_DATA_TYPE = 4,
    AT_TYPE_NAME = 5,
    AT_DIGITS = 8,
    AT_NULLABLE = 10,

    AT_OWN_COLUMN = 7,
    AT_FOREIGN_SEQUENCE = 8,
    AT_UPDATE_RULE = 9,
    AT_DELETE_RULE = 10,
    AT_KEY_NAME = 11,
};

static const char *text_at(const struct value *row, size_t place)
{
    return value_has_bytes(&row[place]) ? row[place].data : "";
}

static int number_at(const struct value *row, size_t place)
{
    int64_t number = value_is_integer(&row[place]) ? row[place].integer : -1;
    if (value_has_bytes(&row[place]))
        number_parse_integer(value_bytes(&row[place]), &number);
    return (int)number;
}

static const char *keep(struct schema *schema, const char *text)
{
    return arena_copy(&schema->arena, slice_of(text)).data;
}

static const char *schema_at(const struct schema *schema, const struct value *row)
{
    enum dialect dialect = odbc_dialect(schema->odbc);
    return dialect == DIALECT_SQLITE ? NULL : text_at(row, AT_TABLE + (dialect != DIALECT_MYSQL));
}

static bool is_of_table(const struct schema *schema, const struct value *row,
                        const struct schema_table *table)
{
    const char *name = text_at(row, AT_TABLE + 2);
    const char *owner = schema_at(schema, row);
    return owner ? (!table->schema || strcmp(owner, table->schema) == 0) &&
                       strcmp(name, table->name) == 0
                 : strcasecmp(name, table->name) == 0;
}

static bool list(struct schema *schema, enum odbc_list what, const struct schema_table *table,
                 struct result *rows, struct error *error)
{
    result_clear(rows);
    const char *problem = odbc_list(schema->odbc, what, table->schema, table->name, rows);
    return !problem || FAIL(error, "cannot read the source's catalog%s%s: %s",
                            table->name ? " for " : "", table->name ? table->name : "", problem);
}

size_t column_names_find(const struct column_names *names, const char *name)
{
    size_t index = 0;
    while (index < names->count && strcasecmp(names->at[index], name) != 0)
        index++;
    return index;
}

const char *schema_full_name(const struct schema_table *table, struct arena *arena)
{
    return table->schema ? arena_format(arena, "%s.%s", table->schema, table->name) : table->name;
}

static struct schema_column read_column(struct schema *schema, const struct result *rows,
                                        const struct value *row)
{
    struct schema_column column = {
        .name = keep(schema, text_at(row, AT_COLUMN)),
        .type_name = keep(schema, text_at(row, AT_TYPE_NAME)),
        .sql_type = number_at(row, AT_DATA_TYPE),
        .digits = number_at(row, AT_DIGITS),
        .nullable = number_at(row, AT_NULLABLE) != SQL_NO_NULLS,
    };
    /* PostgreSQL's driver makes up a scale for a column that has none. */
    size_t modifier = result_find_column(rows, "TYPMOD");
    if (modifier < rows->names.count && number_at(row, modifier) < 0)
        column.digits = -1;
    return column;
}

/* MariaDB's driver says that no timestamp has a fraction. */
static void read_time_digits(struct schema *schema, struct schema_table *table, struct error *error)
{
    struct value names[] = {value_of_bytes(VALUE_TEXT, slice_of(table->schema)),
                            value_of_bytes(VALUE_TEXT, slice_of(table->name))};
    struct result rows = {0};
    const char *problem =
        odbc_query(schema->odbc,
                   "SELECT column_name, datetime_precision FROM information_schema.columns"
                   " WHERE table_schema = ? AND table_name = ? AND datetime_precision IS NOT NULL",
                   names, COUNT_OF(names), &rows);
    if (problem)
        error_set(error, STATUS_FAILED, "cannot read the columns of %s: %s", table->name, problem);
    for (size_t index = 0; index < result_row_count(&rows); index++)
        LIST_EACH (column, table->columns)
            if (strcmp(column->name, text_at(result_row(&rows, index), 0)) == 0)
                column->digits = number_at(result_row(&rows, index), 1);
    result_free(&rows);
}

bool schema_describe(struct schema *schema, struct schema_table *table, struct error *error)
{
    struct result rows = {0};
    if (table->columns.count)
        return true;
    if (list(schema, LIST_COLUMNS, table, &rows, error))
        for (size_t index = 0; index < result_row_count(&rows); index++)
            if (is_of_table(schema, result_row(&rows, index), table))
                LIST_ADD(table->columns, read_column(schema, &rows, result_row(&rows, index)));
    if (odbc_dialect(schema->odbc) == DIALECT_MYSQL)
        read_time_digits(schema, table, error);
    bool listed = list(schema, LIST_PRIMARY_KEY, table, &rows, error);
    for (size_t place = 1; listed && place <= MAX_KEY_COLUMNS; place++)
        for (size_t index = 0; index < result_row_count(&rows); index++)
            if (number_at(result_row(&rows, index), AT_KEY_SEQUENCE) == (int)place &&
                table->key.count < place)
                table->key.at[table->key.count++] =
                    keep(schema, text_at(result_row(&rows, index), AT_COLUMN));
    result_free(&rows);
    return error->status == STATUS_OK;
}

static enum key_action action_at(const struct value *row, size_t place)
{
    int rule = number_at(row, place);
    return rule == SQL_CASCADE    ? ACTION_CASCADE
           : rule == SQL_SET_NULL ? ACTION_SET_NULL
                                  : ACTION_NONE;
}

/* The rows of two keys with one target are interleaved, and some drivers give keys no names. */
static struct foreign_key *key_of_row(struct schema *schema, struct schema_table *table,
                                      struct schema_table *target, const struct value *row)
{
    const char *name = text_at(row, AT_KEY_NAME);
    LIST_EACH (key, table->foreign_keys)
        if (key->target == target && strcmp(key->name, name) == 0 &&
            (int)key->columns.count + 1 == number_at(row, AT_FOREIGN_SEQUENCE) &&
            (*name || key == &table->foreign_keys.items[table->foreign_keys.count - 1]))
            return key;
    return LIST_ADD(table->foreign_keys,
                    (struct foreign_key){.name = keep(schema, name),
                                         .owner = table,
                                         .target = target,
                                         .on_delete = action_at(row, AT_DELETE_RULE),
                                         .on_update = action_at(row, AT_UPDATE_RULE)});
}

static bool add_key_column(struct schema *schema, struct schema_table *table,
                           struct schema_table *target, const struct value *row,
                           struct error *error)
{
    struct foreign_key *key = key_of_row(schema, table, target, row);
    size_t place = key->columns.count;
    const char *target_column = keep(schema, text_at(row, AT_COLUMN));
    /* SQLite names none where the statement did not, and then means the primary key. */
    if (!*target_column && schema_describe(schema, target, error) && place < target->key.count)
        target_column = target->key.at[place];
    if (!*target_column || place == MAX_KEY_COLUMNS)
        return FAIL(error, "a foreign key of %s does not fit the key of %s", table->name,
                    target->name);
    key->columns.at[key->columns.count++] = keep(schema, text_at(row, AT_OWN_COLUMN));
    key->target_columns.at[key->target_columns.count++] = target_column;
    return true;
}

static int compare_tables(const void *left, const void *right)
{
    const struct schema_table *first = left;
    const struct schema_table *second = right;
    int order = strcmp(first->name, second->name);
    return order || !first->schema ? order : strcmp(first->schema, second->schema);
}

/* A MySQL server's other databases are left out. */
static bool read_tables(struct schema *schema, struct result *rows, struct error *error)
{
    struct schema_table any = {0};
    if (odbc_dialect(schema->odbc) == DIALECT_MYSQL) {
        if (odbc_query(schema->odbc, "SELECT DATABASE()", NULL, 0, rows) || !rows->values.count ||
            value_is_null(rows->values.items))
            return FAIL_USAGE(error, "the connection names no database; add Database=NAME to it");
        any.schema = keep(schema, text_at(rows->values.items, 0));
    }
    if (!list(schema, LIST_TABLES, &any, rows, error))
        return false;
    for (size_t index = 0; index < result_row_count(rows); index++) {
        const struct value *row = result_row(rows, index);
        LIST_ADD(schema->tables,
                 (struct schema_table){.schema = keep(schema, schema_at(schema, row)),
                                       .name = keep(schema, text_at(row, AT_TABLE + 2))});
    }
    if (!schema->tables.items)
        return FAIL(error, "the source database has no tables that this account can see");
    qsort(schema->tables.items, schema->tables.count, sizeof any, compare_tables);
    return true;
}

bool schema_read(struct schema *schema, struct odbc *odbc, struct error *error)
{
    struct result rows = {0};
    schema->odbc = odbc;
    bool fine = read_tables(schema, &rows, error);
    LIST_EACH (table, schema->tables) {
        table->id = (size_t)(table - schema->tables.items);
        fine = fine && list(schema, LIST_FOREIGN_KEYS, table, &rows, error);
        for (size_t index = 0; fine && index < result_row_count(&rows); index++)
            LIST_EACH (target, schema->tables)
                if (is_of_table(schema, result_row(&rows, index), target))
                    fine = add_key_column(schema, table, target, result_row(&rows, index), error);
    }
    result_free(&rows);
    return fine;
}

void schema_free(struct schema *schema)
{
    LIST_EACH (table, schema->tables) {
        free(table->foreign_keys.items);
        free(table->columns.items);
    }
    free(schema->tables.items);
    arena_free(&schema->arena);
}
