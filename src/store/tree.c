#include "store/tree.h"

#include "base/bounds.h"
#include "base/key.h"

enum {
    MAX_TREE_KEY_COLUMNS = 2 * MAX_KEY_COLUMNS, /* a link and a key */
    MAX_ROWS_PER_INSERT = 64,
    MAX_VALUES_PER_INSERT = 2048,
    /* A step costs about a fifth of a seek. After a few misses, try steps only now and then. */
    STEPS_BEFORE_SEEK = 4,
    MISSES_TO_GIVE_UP = 2,
    SEEKS_BETWEEN_TRIES = 32,
};

struct tree {
    struct db *db;
    struct tree_shape shape;
    size_t columns; /* with the tail */
    struct arena arena;

    sqlite3_stmt *selects[MAX_TREE_KEY_COLUMNS + 1]; /* by the columns in the prefix */
    sqlite3_stmt *cursor;                            /* NULL if nothing is known */
    bool at_end;
    struct buffer key;   /* the cursor's */
    struct buffer floor; /* no entry lies between this and the cursor, */
    bool floor_is_entry; /* though one may lie at it */
    struct buffer prefix, bound;
    unsigned misses;

    sqlite3_stmt *insert_many, *insert_one, *delete_one;
    struct value *pending;
    size_t pending_rows, rows_per_insert;
};

/* "c0,c1,c2" or "?,?,?". */
static void add_list(struct buffer *sql, bool names, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        buffer_add_text(sql, index ? "," : "");
        if (names)
            buffer_format(sql, "c%zu", index);
        else
            buffer_add_byte(sql, '?');
    }
}

static void add_columns(struct buffer *sql, const struct tree_shape *shape)
{
    add_list(sql, true, shape->width);
    if (shape->tail)
        buffer_format(sql, ",%s", shape->tail);
}

static void add_key_test(struct buffer *sql, const char *comparison, size_t count)
{
    buffer_add_text(sql, " WHERE (");
    add_list(sql, true, count);
    buffer_format(sql, ")%s(", comparison);
    add_list(sql, false, count);
    buffer_add_byte(sql, ')');
}

static sqlite3_stmt *prepare_and_free(struct tree *tree, struct buffer *sql)
{
    sqlite3_stmt *statement = db_prepare(tree->db, buffer_text(sql));
    buffer_free(sql);
    return statement;
}

void tree_create(struct db *db, const struct tree_shape *shape)
{
    /* With no constraint that aborts, an insert of many rows needs no statement journal. */
    struct buffer sql = {0};
    buffer_format(&sql, "CREATE TABLE %s(", shape->name);
    for (size_t index = 0; index < shape->width; index++)
        buffer_format(&sql, "c%zu%s%s, ", index, index + 1 == shape->iid_place ? " TEXT" : "",
                      index < shape->key_count ? " NOT NULL ON CONFLICT FAIL" : "");
    if (shape->tail)
        buffer_format(&sql, "%s, ", shape->tail);
    buffer_add_text(&sql, "PRIMARY KEY(");
    add_list(&sql, true, shape->key_count);
    buffer_add_text(&sql, ") ON CONFLICT REPLACE) WITHOUT ROWID");
    db_execute(db, buffer_text(&sql));
    buffer_free(&sql);
}

void tree_widen(struct db *db, const struct tree_shape *shape, size_t old_width)
{
    struct buffer sql = {0};
    for (size_t column = old_width; column < shape->width; column++)
        buffer_format(&sql, "ALTER TABLE %s ADD COLUMN c%zu;", shape->name, column);
    db_execute(db, buffer_text(&sql));
    buffer_free(&sql);
}

struct tree *tree_open(struct db *db, const struct tree_shape *shape)
{
    struct tree *tree = memory_new(1, sizeof *tree);
    tree->db = db;
    tree->shape = *shape;
    tree->columns = shape->width + (shape->tail != NULL);
    size_t rows = MAX_VALUES_PER_INSERT / tree->columns;
    tree->rows_per_insert = rows < MAX_ROWS_PER_INSERT ? rows : MAX_ROWS_PER_INSERT;
    return tree;
}

void tree_close(struct tree *tree)
{
    if (!tree)
        return;
    for (size_t count = 0; count <= tree->shape.key_count; count++)
        sqlite3_finalize(tree->selects[count]);
    sqlite3_finalize(tree->insert_many);
    sqlite3_finalize(tree->insert_one);
    sqlite3_finalize(tree->delete_one);
    buffer_free(&tree->key);
    buffer_free(&tree->floor);
    buffer_free(&tree->prefix);
    buffer_free(&tree->bound);
    arena_free(&tree->arena);
    free(tree->pending);
    free(tree);
}

static void bind_key(struct tree *tree, sqlite3_stmt *statement, struct slice key)
{
    for (int place = 1; key.size; place++) {
        struct value value = key_take(&key, &tree->arena);
        db_bind(tree->db, statement, place, &value);
    }
}

/* ---- Reading ---- */

static void set(struct buffer *buffer, struct slice bytes)
{
    buffer->size = 0;
    buffer_add(buffer, bytes);
}

static void fetch(struct tree *tree)
{
    tree->key.size = 0;
    tree->at_end = !db_step(tree->db, tree->cursor);
    for (size_t column = 0; !tree->at_end && column < tree->shape.key_count; column++) {
        struct value value = db_column(tree->cursor, (int)column);
        key_add(&tree->key, &value);
    }
}

static void step(struct tree *tree)
{
    struct buffer spare = tree->floor;
    tree->floor = tree->key;
    tree->floor_is_entry = true;
    tree->key = spare;
    fetch(tree);
}

static void jump(struct tree *tree, struct slice prefix, size_t count)
{
    if (!tree->selects[count]) {
        struct buffer sql = {0};
        buffer_add_text(&sql, "SELECT ");
        add_columns(&sql, &tree->shape);
        buffer_format(&sql, " FROM %s", tree->shape.name);
        if (count)
            add_key_test(&sql, ">=", count);
        buffer_add_text(&sql, " ORDER BY ");
        add_list(&sql, true, tree->shape.key_count);
        tree->selects[count] = prepare_and_free(tree, &sql);
    }
    sqlite3_reset(tree->cursor);
    tree->cursor = tree->selects[count];
    set(&tree->bound, prefix);
    bind_key(tree, tree->cursor, buffer_slice(&tree->bound));
    set(&tree->floor, prefix);
    tree->floor_is_entry = false;
    fetch(tree);
}

static bool is_before(const struct tree *tree, struct slice prefix)
{
    return !tree->at_end && slice_compare(buffer_slice(&tree->key), prefix) < 0;
}

/* Whether the cursor is, or can cheaply be brought, to the first entry from `prefix` on. */
static bool walk_to(struct tree *tree, struct slice prefix)
{
    if (!tree->cursor || slice_compare(prefix, buffer_slice(&tree->floor)) < tree->floor_is_entry)
        return false;
    if (!is_before(tree, prefix))
        return true;
    if (tree->misses < MISSES_TO_GIVE_UP || tree->misses % SEEKS_BETWEEN_TRIES == 0) {
        for (int steps = 0; steps < STEPS_BEFORE_SEEK; steps++) {
            step(tree);
            if (!is_before(tree, prefix)) {
                tree->misses = 0;
                return true;
            }
        }
    }
    tree->misses++;
    return false;
}

static bool is_in_prefix(const struct tree *tree)
{
    return !tree->at_end &&
           slice_starts_with(buffer_slice(&tree->key), buffer_slice(&tree->prefix));
}

bool tree_seek(struct tree *tree, struct slice prefix, size_t count)
{
    set(&tree->prefix, prefix);
    if (!walk_to(tree, buffer_slice(&tree->prefix)))
        jump(tree, buffer_slice(&tree->prefix), count);
    return is_in_prefix(tree);
}

bool tree_seek_from(struct tree *tree, struct slice key, size_t count, size_t shared)
{
    tree_seek(tree, key, count);
    tree->prefix.size = key_prefix(key, shared).size;
    return is_in_prefix(tree);
}

bool tree_next(struct tree *tree)
{
    step(tree);
    return is_in_prefix(tree);
}

struct slice tree_key(const struct tree *tree)
{
    return buffer_slice(&tree->key);
}

struct value tree_value(const struct tree *tree, size_t column)
{
    return db_column(tree->cursor, (int)column);
}

struct slice tree_bytes(const struct tree *tree, size_t column)
{
    return db_column_bytes(tree->cursor, (int)column);
}

/* ---- Writing ---- */

static void insert(struct tree *tree, sqlite3_stmt **statement, const struct value *values,
                   size_t rows)
{
    if (!*statement) {
        struct buffer sql = {0};
        buffer_format(&sql, "INSERT INTO %s(", tree->shape.name);
        add_columns(&sql, &tree->shape);
        for (size_t row = 0; row < rows; row++) {
            buffer_add_text(&sql, row ? "),(" : ") VALUES (");
            add_list(&sql, false, tree->columns);
        }
        buffer_add_byte(&sql, ')');
        *statement = prepare_and_free(tree, &sql);
    }
    for (size_t index = 0; index < rows * tree->columns; index++)
        db_bind(tree->db, *statement, (int)index + 1, &values[index]);
    db_step(tree->db, *statement);
}

static struct value *start_row(struct tree *tree)
{
    if (!tree->pending)
        tree->pending = memory_new(tree->rows_per_insert * tree->columns, sizeof *tree->pending);
    return tree->pending + tree->pending_rows * tree->columns;
}

static void end_row(struct tree *tree, struct value *row, struct value tail)
{
    if (tree->shape.tail)
        row[tree->shape.width] = tail;
    if (++tree->pending_rows == tree->rows_per_insert) {
        insert(tree, &tree->insert_many, tree->pending, tree->pending_rows);
        tree->pending_rows = 0;
    }
}

void tree_put(struct tree *tree, const struct value *values, struct value tail)
{
    end_row(tree, memcpy(start_row(tree), values, tree->shape.width * sizeof *values), tail);
}

void tree_put_key(struct tree *tree, struct slice key, struct value tail)
{
    struct value *row = start_row(tree);
    for (size_t column = 0; key.size; column++)
        row[column] = key_take(&key, &tree->arena);
    end_row(tree, row, tail);
}

void tree_delete(struct tree *tree, struct slice key)
{
    if (!tree->delete_one) {
        struct buffer sql = {0};
        buffer_format(&sql, "DELETE FROM %s", tree->shape.name);
        add_key_test(&sql, "=", tree->shape.key_count);
        tree->delete_one = prepare_and_free(tree, &sql);
    }
    bind_key(tree, tree->delete_one, key);
    db_step(tree->db, tree->delete_one);
}

void tree_delete_prefix(struct tree *tree, struct slice prefix, size_t count)
{
    for (bool more = tree_seek(tree, prefix, count); more; more = tree_next(tree))
        tree_delete(tree, tree_key(tree));
}

void tree_finish(struct tree *tree)
{
    if (!tree)
        return;
    sqlite3_reset(tree->cursor);
    tree->cursor = NULL;
    for (size_t row = 0; row < tree->pending_rows; row++)
        insert(tree, &tree->insert_one, tree->pending + row * tree->columns, 1);
    tree->pending_rows = 0;
    arena_reset(&tree->arena);
}

void tree_delete_below(struct db *db, const struct tree_shape *shape, int64_t bound, int64_t most)
{
    struct buffer sql = {0};
    buffer_format(&sql, "DELETE FROM %s WHERE (", shape->name);
    add_list(&sql, true, shape->key_count);
    buffer_add_text(&sql, ") IN (SELECT ");
    add_list(&sql, true, shape->key_count);
    buffer_format(&sql, " FROM %s WHERE %s < ? LIMIT ?)", shape->name, shape->tail);
    DB_RUN(db, buffer_text(&sql), "ii", bound, most);
    buffer_free(&sql);
}
