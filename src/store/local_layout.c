#include "store/local_layout.h"

#include "store/layout.h"

#include <stdio.h>

static int64_t stored_id(struct db *db, const struct local_table *local)
{
    return db_integer(db, db_query(db, "SELECT id FROM _local WHERE lu = ? AND name = ?", "tt",
                                   local->lu->name, local->name));
}

struct tree_shape local_layout_shape(struct db *db, const struct local_table *local)
{
    struct tree_shape shape = {.key_count = LOCAL_FIRST_COLUMN,
                               .width = LOCAL_FIRST_COLUMN + local->columns.count,
                               .tail = "author",
                               .iid_place = 1};
    snprintf(shape.name, sizeof shape.name, "_local_%lld", (long long)stored_id(db, local));
    return shape;
}

/* A table may change in the ways that keep this as a prefix. */
static void describe(struct buffer *out, const struct local_table *local)
{
    buffer_add_text(out, "key");
    for (size_t index = 0; index < local->key.count; index++)
        buffer_format(out, " %s", local->columns.items[local->key.at[index]].name);
    buffer_add_text(out, "; columns ");
    LIST_EACH (column, local->columns)
        buffer_format(out, "%s, ", column->name);
}

static void write_views(struct db *db, const struct staging *staging,
                        const struct local_table *local, const struct tree_shape *shape)
{
    struct buffer body = {0};
    buffer_add_text(&body, "SELECT c0 AS _iid");
    for (size_t index = 0; index < local->columns.count; index++) {
        buffer_format(&body, ", c%zu AS ", LOCAL_FIRST_COLUMN + index);
        db_quote_name(&body, local->columns.items[index].name);
    }
    buffer_format(&body, " FROM %s", shape->name);
    bool has_bare_name = true;
    LIST_EACH (lu, staging->lus)
        has_bare_name &= !staging_find_table(staging, *lu, slice_of(local->name)) &&
                         ((*lu)->id >= local->lu->id || !lu_find_local(*lu, slice_of(local->name)));
    layout_write_view(db, local->lu, local->name, buffer_text(&body));
    if (has_bare_name)
        layout_write_view(db, NULL, local->name, buffer_text(&body));
    buffer_free(&body);
}

static bool update_table(struct db *db, const struct staging *staging,
                         const struct local_table *local, struct buffer *wanted,
                         struct error *error)
{
    describe(wanted, local);
    int64_t id = stored_id(db, local);
    size_t width = 0;
    sqlite3_stmt *query =
        db_query(db, "SELECT width, description FROM _local WHERE id = ?", "i", id);
    while (db_step(db, query)) {
        const char *had = db_column_text(query, 1);
        width = (size_t)sqlite3_column_int64(query, 0);
        if (strncasecmp(buffer_text(wanted), had, strlen(had)) != 0)
            error_set(error, STATUS_USAGE,
                      "%s:%ld: local table \"%s\" can only gain columns at its end; in %s it has: "
                      "%s so undo the change, or see `iidfinder migrate --dry-run`",
                      staging->path, local->line, local->name, db->path, had);
    }
    if (error->status != STATUS_OK || width == local->columns.count)
        return error->status == STATUS_OK;

    DB_RUN(db, "REPLACE INTO _local VALUES (nullif(?, 0), ?, ?, ?, ?)", "ittit", id,
           local->lu->name, local->name, (int64_t)local->columns.count, buffer_text(wanted));
    struct tree_shape shape = local_layout_shape(db, local);
    if (id == 0)
        tree_create(db, &shape);
    else
        tree_widen(db, &shape, LOCAL_FIRST_COLUMN + width);
    write_views(db, staging, local, &shape);
    return true;
}

static void check_none_is_missing(struct db *db, const struct staging *staging, struct error *error)
{
    sqlite3_stmt *query = db_query(db, "SELECT lu, name FROM _local", "");
    while (db_step(db, query)) {
        const struct lu *lu = staging_find_lu(staging, db_column_text(query, 0), error);
        if (lu && !lu_find_local(lu, db_column_bytes(query, 1)))
            error_set(error, STATUS_USAGE,
                      "%s lacks local table \"%s\", whose rows are in %s; put it back, or see "
                      "`iidfinder migrate --dry-run`",
                      staging->path, db_column_text(query, 1), db->path);
    }
}

bool local_layout_update(struct db *db, const struct staging *staging, struct error *error)
{
    struct buffer wanted = {0};
    check_none_is_missing(db, staging, error);
    LIST_EACH (local, staging->locals) {
        wanted.size = 0;
        if (!update_table(db, staging, *local, &wanted, error))
            break;
    }
    buffer_free(&wanted);
    return error->status == STATUS_OK;
}

void local_layout_write_views(struct db *db, const struct staging *staging)
{
    LIST_EACH (local, staging->locals) {
        struct tree_shape shape = local_layout_shape(db, *local);
        write_views(db, staging, *local, &shape);
    }
}
