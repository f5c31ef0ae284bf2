/* The trees that are named by an id, such as _rows_3. Each is kept under its new id, or rebuilt. */
#include "finder/routing.h"
#include "migrate/migration.h"
#include "store/layout.h"
#include "store/row.h"

#include <stdio.h>

enum owner {
    OF_SOURCE,
    OF_TABLE,
    OF_ROUTE,
};

static const struct family {
    const char *prefix;
    enum owner owner;
} families[] = {
    {"_rows_", OF_SOURCE},   {"_gone_", OF_SOURCE}, {"_links_", OF_TABLE},
    {"_waiting_", OF_TABLE}, {"_route_", OF_ROUTE}, {"_holdings_", OF_ROUTE},
};

struct texts {
    LIST(const char *) all;
};

/* All the rows first, as the schema must not change under a query of it. */
static struct texts read_texts(struct migration *migration, const char *sql, const char *argument)
{
    struct texts texts = {0};
    sqlite3_stmt *query = db_query(migration->db, sql, "t", argument);
    while (db_step(migration->db, query))
        LIST_ADD(texts.all, arena_copy(&migration->arena, db_column_bytes(query, 0)).data);
    return texts;
}

static void execute_all(struct migration *migration, struct texts statements)
{
    LIST_EACH (sql, statements.all)
        db_execute(migration->db, *sql);
    free(statements.all.items);
}

static void execute_found(struct migration *migration, const char *sql, const char *argument)
{
    execute_all(migration, read_texts(migration, sql, argument));
}

struct tree_shape trees_old(struct tree_shape shape)
{
    struct tree_shape old = shape;
    snprintf(old.name, sizeof old.name, "_old%.27s", shape.name);
    return old;
}

static void set_aside(struct migration *migration, const struct family *family)
{
    const char *names = arena_format(&migration->arena, "%s[0-9]*", family->prefix);
    execute_found(migration,
                  "SELECT format('DROP INDEX \"%w\"', name) FROM sqlite_schema"
                  " WHERE type = 'index' AND tbl_name GLOB ? AND sql IS NOT NULL",
                  names);
    execute_found(migration,
                  "SELECT format('ALTER TABLE \"%w\" RENAME TO \"_old%w\"', name, name)"
                  " FROM sqlite_schema WHERE type = 'table' AND name GLOB ?",
                  names);
}

/* The old id of a tree that is kept, or NONE. */
static size_t kept_id(const struct migration *migration, enum owner owner, size_t id)
{
    if (owner == OF_ROUTE)
        return migration->routes[id];
    if (owner == OF_TABLE)
        return migration->tables[id].rebuilds ? NONE : migration->tables[id].from->id;
    const struct source_move *move = &migration->sources[id];
    return move->from && !move->rewrites ? move->from->id : NONE;
}

/* Puts the old tree in the place of the new, empty one, if the layout has such a tree. */
static void take_back(struct migration *migration, const char *prefix, size_t old_id, size_t id)
{
    const char *name = arena_format(&migration->arena, "%s%zu", prefix, id);
    if (!migration_ask(migration, "SELECT 1 FROM sqlite_schema WHERE name = '%s'", name))
        return;
    struct texts indexes = read_texts(migration,
                                      "SELECT sql FROM sqlite_schema"
                                      " WHERE type = 'index' AND tbl_name = ? AND sql IS NOT NULL",
                                      name);
    migration_execute(migration, "DROP TABLE %s; ALTER TABLE _old%s%zu RENAME TO %s", name, prefix,
                      old_id, name);
    execute_all(migration, indexes);
}

void trees_replace(struct migration *migration)
{
    const struct staging *staging = migration->new;
    const struct catalog *catalog = &migration->store->catalog;
    const size_t counts[] = {staging->sources.count, staging->tables.count, staging->routes.count};
    /* Views are to go on naming the trees that they name, whatever is renamed under them. */
    db_execute(migration->db, "PRAGMA legacy_alter_table = ON; DELETE FROM _table");
    execute_found(migration,
                  "SELECT format('DROP VIEW \"%w\"', name) FROM sqlite_schema WHERE type = 'view'"
                  " AND (sql GLOB ? OR sql GLOB '* FROM _local_[0-9]*')",
                  "* _rows_[0-9]*");
    for (size_t index = 0; index < COUNT_OF(families); index++)
        set_aside(migration, &families[index]);
    layout_create_trees(migration->db, staging);
    for (const struct family *family = families; family < families + COUNT_OF(families); family++)
        for (size_t id = 0; id < counts[family->owner]; id++)
            if (kept_id(migration, family->owner, id) != NONE)
                take_back(migration, family->prefix, kept_id(migration, family->owner, id), id);
    LIST_EACH (source, staging->sources) {
        size_t old_id = kept_id(migration, OF_SOURCE, (*source)->id);
        layout_widen(migration->db, staging, catalog, *source,
                     old_id == NONE ? (*source)->columns.count
                                    : migration->stored.sources[old_id].columns.count);
    }
}

void trees_drop_old(struct migration *migration)
{
    execute_found(migration,
                  "SELECT format('DROP TABLE \"%w\"', name) FROM sqlite_schema"
                  " WHERE type = 'table' AND name GLOB ?",
                  "_old_*");
}

/* Shows the finder each stored row as if it had just come, but to this one table only. */
static void route_rows(struct store *store, struct routing *routing, struct table *table)
{
    struct source source = *table->source;
    source.tables.items = &table;
    source.tables.count = 1;
    source.references.count = 0;
    size_t width = store_width(store, &source);
    struct tree_shape shape = layout_rows(&source, width);
    struct tree *rows = tree_open(&store->db, &shape);
    struct row row = {.values = memory_new(width, sizeof *row.values)};
    for (bool more = tree_seek(rows, slice_of(""), 0); more; more = tree_next(rows)) {
        row_read(rows, &row, width);
        routing_note(routing, &source, tree_key(rows), NULL, row.values);
        if (routing_is_full(routing, &source))
            routing_settle(routing, &source);
    }
    routing_settle(routing, &source);
    routing_finish(routing);
    free(row.values);
    tree_close(rows);
}

/* Children go first. The rows of all are in place already, and a parent that went before its
 * child would find those that need no link entries, which would then be counted twice. */
void trees_rebuild_routes(struct migration *migration)
{
    const struct staging *staging = migration->new;
    const struct interest nobody = {
        .references_by_lu = arena_new(&migration->arena, staging->lus.count * sizeof(struct bits))};
    struct routing *routing = routing_new(migration->store, &nobody);
    for (size_t id = staging->tables.count; id--;) {
        struct table *table = staging->tables.items[id];
        if (!migration->tables[id].rebuilds)
            continue;
        table->triggers.all.count = 0; /* no row has changed; and this staging is private */
        route_rows(migration->store, routing, table);
    }
    routing_free(routing);
}
