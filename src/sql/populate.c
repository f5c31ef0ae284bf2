#include "sql/populate.h"

#include "base/hash.h"
#include "sql/local_copy.h"

static uint32_t author_of(const struct work *population)
{
    return (uint32_t)hash_bytes(slice_of(population->name)) | SOLE_AUTHOR;
}

static struct copy *copy_of(const struct locals *locals, const struct local_table *local)
{
    struct copy *copy = locals->copies.items;
    while (copy->local != local)
        copy++;
    return copy;
}

/* NULL if it has since been renamed or removed. */
static const struct work *find_author(const struct local_table *local, uint32_t author)
{
    LIST_EACH (work, local->lu->works)
        if (work->local == local && author_of(work) == (author | SOLE_AUTHOR))
            return work;
    return NULL;
}

bool locals_have_shared_rows(const struct locals *locals, const struct local_table *local)
{
    LIST_EACH (origin, copy_of(locals, local)->origins)
        if (origin->author && !(origin->author & SOLE_AUTHOR))
            return true;
    return false;
}

static void delete_row(struct locals *locals, struct copy *copy, size_t rowid)
{
    sqlite3_bind_int64(copy->delete_row, 1, (int64_t)rowid);
    db_step(&locals->sandbox->db, copy->delete_row);
    copy->origins.items[rowid].author = 0;
}

/* Rows of a population that was renamed or removed are anybody's, or they would stay for ever. */
static bool may_delete(const struct work *population, uint32_t author)
{
    if (author == 0 || author == author_of(population))
        return author != 0;
    const struct work *owner = find_author(population->local, author);
    return !owner || owner == population;
}

static void delete_untouched(struct locals *locals, struct copy *copy,
                             const struct work *population)
{
    for (size_t rowid = 0; rowid < copy->origins.count; rowid++)
        if (!copy->origins.items[rowid].touched &&
            may_delete(population, copy->origins.items[rowid].author))
            delete_row(locals, copy, rowid);
}

const char *locals_check_columns(const struct work *population, const struct result *rows,
                                 struct arena *arena)
{
    const struct local_table *local = population->local;
    for (size_t index = 0; index < rows->names.count; index++) {
        const char *name = rows->names.items[index];
        if (column_index(&local->columns, name) == local->columns.count)
            return arena_format(arena,
                                "table \"%s\" has no column \"%s\"; name each result with AS",
                                local->name, name);
        if (result_find_column(rows, name) != index)
            return arena_format(arena, "its result has \"%s\" twice", name);
    }
    for (size_t index = 0; index < local->key.count; index++) {
        const char *name = local->columns.items[local->key.at[index]].name;
        if (result_find_column(rows, name) == rows->names.count)
            return arena_format(arena, "its result lacks the key column \"%s\"", name);
    }
    return NULL;
}

static void add_assignments(struct buffer *sql, const struct result *rows)
{
    for (size_t index = 0; index < rows->names.count; index++) {
        buffer_add_text(sql, index ? ", " : " SET ");
        db_quote_name(sql, rows->names.items[index]);
        buffer_format(sql, " = ?%zu", index + 1);
    }
}

static void add_key_condition(struct buffer *sql, const struct local_table *local,
                              const struct result *rows)
{
    for (size_t index = 0; index < local->key.count; index++) {
        const char *name = local->columns.items[local->key.at[index]].name;
        buffer_add_text(sql, index ? " AND " : " WHERE ");
        db_quote_name(sql, name);
        buffer_format(sql, " = ?%zu", result_find_column(rows, name) + 1);
    }
}

/* Parameter N is the result's column N. */
static const char *population_sql(struct locals *locals, const struct copy *copy,
                                  enum population_mode mode, const struct result *rows)
{
    static const char *const openings[] = {"INSERT INTO ", "INSERT INTO ", "UPDATE ",
                                           "DELETE FROM "};
    struct buffer *sql = locals_start_sql(locals, openings[mode], copy);
    if (mode <= POPULATE_UPSERT) {
        for (size_t index = 0; index < rows->names.count; index++) {
            buffer_add_text(sql, index ? ", " : "(");
            db_quote_name(sql, rows->names.items[index]);
        }
        for (size_t index = 0; index < rows->names.count; index++)
            buffer_add_text(sql, index ? ", ?" : ") VALUES (?");
        buffer_add_text(sql, mode == POPULATE_UPSERT ? ") ON CONFLICT DO UPDATE" : ")");
    }
    if (mode == POPULATE_UPSERT || mode == POPULATE_UPDATE)
        add_assignments(sql, rows);
    if (mode > POPULATE_UPSERT)
        add_key_condition(sql, copy->local, rows);
    return buffer_text(sql);
}

static void bind_row(struct db *db, sqlite3_stmt *statement, const struct value *values)
{
    for (int place = sqlite3_bind_parameter_count(statement); place > 0; place--)
        db_bind(db, statement, place, &values[place - 1]);
}

/* Whether, once its table has changed, it is sure to write its rows anew or to remove them. */
static bool starts_afresh(const struct work *population)
{
    const struct method *method = &population->method;
    bool may_go_unread = population->connection &&
                         (method->gates_source || population->local->lu->ignores_source_exceptions);
    return population->deletion == DELETE_ALL && !method->none && !may_go_unread &&
           (population->removes_when_refused || method->decision_count == 0);
}

static bool gives_way(const struct work *population, uint32_t author)
{
    const struct work *owner = author ? find_author(population->local, author) : NULL;
    return owner && owner > population &&
           (population->mode == POPULATE_INSERT ? owner->deletion != DELETE_OFF
                                                : starts_afresh(owner));
}

/* Rows that a later population wrote in an earlier sync would not be there yet in a first one, so
 * they may neither block a key nor lend it columns. That population then runs again. */
static void free_keys(struct locals *locals, struct copy *copy, const struct work *population,
                      const struct result *rows)
{
    bool is_needed = false;
    LIST_EACH (origin, copy->origins)
        is_needed = is_needed || gives_way(population, origin->author);
    if (!is_needed)
        return;
    struct db *db = &locals->sandbox->db;
    struct buffer *sql = locals_start_sql(locals, "SELECT _rowid_ FROM ", copy);
    add_key_condition(sql, copy->local, rows);
    sqlite3_stmt *find = db_query(db, buffer_text(sql), "");
    for (size_t row = 0; row < result_row_count(rows); row++) {
        bind_row(db, find, result_row(rows, row));
        size_t rowid = (size_t)db_integer(db, find);
        if (rowid < copy->origins.count && gives_way(population, copy->origins.items[rowid].author))
            delete_row(locals, copy, rowid);
    }
}

static void apply_rows(struct locals *locals, const struct copy *copy,
                       const struct work *population, const struct result *rows)
{
    struct db *db = &locals->sandbox->db;
    sqlite3_stmt *statement =
        db_query(db, population_sql(locals, copy, population->mode, rows), "");
    locals->author = author_of(population);
    locals->claims = population->mode == POPULATE_UPSERT;
    for (size_t row = 0; row < result_row_count(rows); row++) {
        bind_row(db, statement, result_row(rows, row));
        db_step(db, statement);
    }
    locals->author = 0;
    locals->claims = false;
}

bool locals_populate(struct locals *locals, const struct work *population,
                     const struct result *rows)
{
    struct sandbox *sandbox = locals->sandbox;
    const char *problem =
        rows ? locals_check_columns(population, rows, &sandbox->scope.arena) : NULL;
    if (problem)
        return sandbox_fail(sandbox, "%s: %s", population->name, problem);
    struct copy *copy = copy_of(locals, population->local);
    LIST_EACH (origin, copy->origins)
        origin->touched = false;
    if (!rows || population->deletion == DELETE_ALL)
        delete_untouched(locals, copy, population);
    if (rows && copy->local->key.count && population->mode <= POPULATE_UPSERT)
        free_keys(locals, copy, population, rows);
    if (rows && result_row_count(rows))
        apply_rows(locals, copy, population, rows);
    if (population->deletion == DELETE_NON_UPDATED)
        delete_untouched(locals, copy, population);
    return locals_went_well(locals, population->name);
}
