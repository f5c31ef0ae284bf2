#include "sql/locals.h"

#include "base/hash.h"
#include "base/iid.h"
#include "base/json.h"
#include "base/key.h"
#include "sql/local_copy.h"
#include "store/local_layout.h"

enum {
    MAX_TRACKED_ROWID = 16 * MIB,
    MAX_UNWRITTEN_BYTES = MIB,
};

/* ---- The tables ---- */

static void add_column_list(struct buffer *sql, const struct local_table *local,
                            const struct columns *some)
{
    for (size_t index = 0; index < (some ? some->count : local->columns.count); index++) {
        buffer_add_text(sql, index ? ", " : "");
        db_quote_name(sql, local->columns.items[some ? some->at[index] : index].name);
    }
}

static bool is_in_key(const struct local_table *local, size_t column)
{
    for (size_t index = 0; index < local->key.count; index++)
        if (local->key.at[index] == column)
            return true;
    return false;
}

/* A decimal gets none, as SQLite would round one that is kept as text. */
static const char *affinity_of(enum type_kind kind)
{
    if (kind == TYPE_INTEGER || kind == TYPE_BOOLEAN)
        return " INTEGER";
    return kind == TYPE_REAL ? " REAL" : kind == TYPE_TEXT ? " TEXT" : "";
}

void locals_create_tables(struct sandbox *sandbox)
{
    struct buffer sql = {0};
    LIST_EACH (each, sandbox->lu->locals) {
        const struct local_table *local = *each;
        buffer_add_text(&sql, "CREATE TABLE ");
        db_quote_name(&sql, local->name);
        for (size_t column = 0; column < local->columns.count; column++) {
            buffer_add_text(&sql, column ? ", " : "(");
            db_quote_name(&sql, local->columns.items[column].name);
            buffer_add_text(&sql, affinity_of(local->columns.items[column].type.kind));
            buffer_add_text(&sql, is_in_key(local, column) ? " NOT NULL" : "");
        }
        if (local->key.count) {
            buffer_add_text(&sql, ", UNIQUE(");
            add_column_list(&sql, local, &local->key);
            buffer_add_byte(&sql, ')');
        }
        buffer_add_text(&sql, ");");
    }
    db_execute(&sandbox->db, buffer_text(&sql));
    buffer_free(&sql);
}

struct buffer *locals_start_sql(struct locals *locals, const char *words, const struct copy *copy)
{
    locals->scratch.size = 0;
    buffer_add_text(&locals->scratch, words);
    db_quote_name(&locals->scratch, copy->local->name);
    return &locals->scratch;
}

static void open_copy(struct locals *locals, struct copy *copy)
{
    struct db *db = &locals->sandbox->db;
    const struct local_table *local = copy->local;
    struct tree_shape shape = local_layout_shape(&locals->sandbox->store->db, local);
    copy->tree = tree_open(&locals->sandbox->store->db, &shape);

    struct buffer *sql = locals_start_sql(locals, "INSERT INTO ", copy);
    for (size_t column = 0; column < local->columns.count; column++)
        buffer_add_text(sql, column ? ", ?" : " VALUES (?");
    buffer_add_byte(sql, ')');
    copy->insert = db_prepare(db, buffer_text(sql));
    buffer_add_text(locals_start_sql(locals, "SELECT *, _rowid_ FROM ", copy),
                    local->key.count ? " ORDER BY " : "");
    add_column_list(sql, local, &local->key);
    copy->select = db_prepare(db, buffer_text(sql));
    copy->clear = db_prepare(db, buffer_text(locals_start_sql(locals, "DELETE FROM ", copy)));
    buffer_add_text(sql, " WHERE _rowid_ = ?");
    copy->delete_row = db_prepare(db, buffer_text(sql));
}

static void note_write(void *context, int action, const char *database, const char *table,
                       sqlite3_int64 rowid)
{
    (void)database;
    struct locals *locals = context;
    if (rowid < 0 || rowid > MAX_TRACKED_ROWID)
        return;
    LIST_EACH (copy, locals->copies) {
        if (strcmp(copy->local->name, table) != 0)
            continue;
        while (copy->origins.count <= (size_t)rowid)
            LIST_ADD(copy->origins, (struct origin){0});
        struct origin *origin = &copy->origins.items[rowid];
        bool is_shared =
            action != SQLITE_INSERT && origin->author && origin->author != locals->author;
        if (action == SQLITE_INSERT || locals->claims)
            *origin =
                (struct origin){is_shared ? locals->author & ~SOLE_AUTHOR : locals->author, true};
    }
}

struct locals *locals_open(struct sandbox *sandbox)
{
    struct locals *locals = memory_new(1, sizeof *locals);
    locals->sandbox = sandbox;
    locals->values = memory_new(LOCAL_FIRST_COLUMN + MAX_SQL_COLUMNS, sizeof *locals->values);
    LIST_EACH (local, sandbox->lu->locals)
        open_copy(locals, LIST_ADD(locals->copies, (struct copy){.local = *local}));
    sqlite3_update_hook(sandbox->db.handle, note_write, locals);
    return locals;
}

void locals_close(struct locals *locals)
{
    if (!locals)
        return;
    sqlite3_update_hook(locals->sandbox->db.handle, NULL, NULL);
    LIST_EACH (copy, locals->copies) {
        tree_close(copy->tree);
        buffer_free(&copy->stored);
        buffer_free(&copy->current);
        free(copy->origins.items);
    }
    free(locals->copies.items);
    free(locals->values);
    buffer_free(&locals->scratch);
    arena_free(&locals->unwritten);
    free(locals);
}

/* ---- In and out ---- */

bool locals_went_well(struct locals *locals, const char *name)
{
    struct error *error = &locals->sandbox->db.error;
    if (error->status == STATUS_OK)
        return true;
    error->status = STATUS_OK;
    return sandbox_fail(locals->sandbox, "%s: %s", name, error->message + strlen(":memory:: "));
}

/* Appends a row whose values are in `locals->values`, and adds it to the copy's hash. */
static void pack_row(struct locals *locals, struct copy *copy, struct buffer *out, uint32_t author)
{
    locals->scratch.size = 0;
    buffer_add_varint(&locals->scratch, author);
    values_pack(&locals->scratch, locals->values, copy->local->columns.count);
    buffer_add_sized(out, buffer_slice(&locals->scratch));
    copy->hash += hash_bytes(buffer_slice(&locals->scratch));
}

static void load_copy(struct locals *locals, struct copy *copy)
{
    struct db *db = &locals->sandbox->db;
    size_t count = copy->local->columns.count;
    copy->loaded = true;
    copy->hash = copy->stored.size = 0;
    for (bool more = tree_seek(copy->tree, locals->sandbox->scope.iid_key, 1); more;
         more = tree_next(copy->tree)) {
        for (size_t column = 0; column < count; column++) {
            locals->values[column] = tree_value(copy->tree, LOCAL_FIRST_COLUMN + column);
            db_bind(db, copy->insert, (int)column + 1, &locals->values[column]);
        }
        locals->author = (uint32_t)tree_value(copy->tree, LOCAL_FIRST_COLUMN + count).integer;
        db_step(db, copy->insert);
        pack_row(locals, copy, &copy->stored, locals->author);
    }
    locals->author = 0;
}

bool locals_load(struct locals *locals, const struct bits *tables)
{
    LIST_EACH (copy, locals->copies) {
        if (copy->loaded || !bits_has(tables, copy->local->signal))
            continue;
        /* One transaction spans many instances. Whenever it ends, the tables are empty. */
        if (sqlite3_get_autocommit(locals->sandbox->db.handle))
            DB_RUN(&locals->sandbox->db, "BEGIN", "");
        load_copy(locals, copy);
        if (!locals_went_well(locals, copy->local->name))
            return false;
    }
    return true;
}

static void read_back(struct locals *locals, struct copy *copy)
{
    int count = (int)copy->local->columns.count;
    copy->written = true;
    copy->hash = copy->current.size = 0;
    while (db_step(&locals->sandbox->db, copy->select)) {
        for (int column = 0; column < count; column++) {
            struct value *value = &locals->values[column];
            *value = db_column(copy->select, column);
            if (value->kind == VALUE_TEXT && !json_is_utf8(value_bytes(value)))
                value->kind = VALUE_BLOB;
        }
        uint64_t rowid = (uint64_t)sqlite3_column_int64(copy->select, count);
        pack_row(locals, copy, &copy->current,
                 rowid < copy->origins.count ? copy->origins.items[rowid].author : 0);
    }
}

bool locals_find_changes(struct locals *locals, const struct bits *written, struct bits *changed)
{
    LIST_EACH (copy, locals->copies) {
        if (!bits_has(written, copy->local->signal))
            continue;
        uint64_t hash = copy->hash;
        read_back(locals, copy);
        if (!locals_went_well(locals, copy->local->name))
            return false;
        if (copy->hash != hash)
            bits_add(changed, copy->local->signal);
    }
    return true;
}

static void save_copy(struct locals *locals, struct copy *copy)
{
    struct slice had = buffer_slice(&copy->stored);
    struct slice has = buffer_slice(&copy->current);
    struct value *values = locals->values;
    values[0] =
        value_of_bytes(VALUE_TEXT, arena_copy(&locals->unwritten, locals->sandbox->scope.iid));
    for (int64_t position = 0; had.size || has.size; position++) {
        struct slice old_row = take_sized(&had);
        struct slice row = take_sized(&has);
        values[1] = value_of_integer(position);
        if (row.size == 0) {
            iid_as_key(&locals->scratch, value_bytes(&values[0]));
            key_add(&locals->scratch, &values[1]);
            tree_delete(copy->tree, buffer_slice(&locals->scratch));
        } else if (!slice_equal(row, old_row)) {
            row = arena_copy(&locals->unwritten, row);
            struct value author = value_of_integer((int64_t)take_varint(&row));
            values_unpack(&row, values + LOCAL_FIRST_COLUMN, copy->local->columns.count);
            tree_put(copy->tree, values, author);
        }
    }
}

static void write_pending(struct locals *locals)
{
    LIST_EACH (copy, locals->copies)
        tree_finish(copy->tree);
    arena_reset(&locals->unwritten);
}

void locals_save(struct locals *locals)
{
    LIST_EACH (copy, locals->copies)
        if (copy->written)
            save_copy(locals, copy);
    if (locals->unwritten.used > MAX_UNWRITTEN_BYTES)
        write_pending(locals);
}

void locals_clear(struct locals *locals)
{
    LIST_EACH (copy, locals->copies) {
        if (copy->loaded)
            db_step(&locals->sandbox->db, copy->clear);
        copy->loaded = copy->written = false;
        copy->origins.count = 0;
    }
}

void locals_erase(struct locals *locals)
{
    LIST_EACH (copy, locals->copies)
        tree_delete_prefix(copy->tree, locals->sandbox->scope.iid_key, 1);
}

void locals_finish(struct locals *locals)
{
    write_pending(locals);
    if (!sqlite3_get_autocommit(locals->sandbox->db.handle))
        DB_RUN(&locals->sandbox->db, "COMMIT", "");
}
