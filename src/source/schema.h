/* A source database's tables, columns and keys, from ODBC's catalog functions. */
#pragma once

#include "base/error.h"
#include "source/odbc.h"
#include "staging/staging.h"

struct schema_column {
    const char *name;
    const char *type_name;
    int sql_type;
    int digits; /* of a fraction; -1 if the column does not fix them */
    bool nullable;
};

struct column_names {
    size_t count;
    const char *at[MAX_KEY_COLUMNS];
};

/* What a foreign key does to its rows when their target goes. */
enum key_action {
    ACTION_NONE,
    ACTION_CASCADE,
    ACTION_SET_NULL,
};

struct foreign_key {
    const char *name; /* may be empty */
    struct schema_table *owner, *target;
    struct column_names columns, target_columns;
    enum key_action on_delete, on_update;
};

struct schema_table {
    size_t id;
    const char *schema; /* NULL if the database has none */
    const char *name;
    LIST(struct foreign_key) foreign_keys;
    /* Only once it has been described. */
    LIST(struct schema_column) columns;
    struct column_names key; /* empty if it has no primary key */
};

/* Starts zeroed. */
struct schema {
    struct odbc *odbc;
    LIST(struct schema_table) tables; /* by name */
    struct arena arena;
};

/* Reads the tables and their foreign keys. */
bool schema_read(struct schema *schema, struct odbc *odbc, struct error *error);
/* Reads a table's columns and primary key, unless that has been done. */
bool schema_describe(struct schema *schema, struct schema_table *table, struct error *error);
void schema_free(struct schema *schema);

/* "schema.name", or "name". */
const char *schema_full_name(const struct schema_table *table, struct arena *arena);
/* Ignores case. The number of names if it is not among them. */
size_t column_names_find(const struct column_names *names, const char *name);
