#include "store/layout.h"

#include "store/row.h"

#include <stdio.h>

static const char bookkeeping[] =
    "CREATE TABLE _staging(xml BLOB, plan TEXT);"
    "CREATE TABLE _table(id INTEGER PRIMARY KEY, lu TEXT, name TEXT);"
    "CREATE TABLE _column(id INTEGER PRIMARY KEY, source INTEGER, name TEXT);"
    "CREATE TABLE _upstream(id INTEGER PRIMARY KEY, source INTEGER, server TEXT, name TEXT,"
    " topic TEXT, truncate BLOB);"
    "CREATE TABLE _count(name TEXT, subject INTEGER, value INTEGER,"
    " PRIMARY KEY(name, subject)) WITHOUT ROWID;"
    "CREATE TABLE _passed_over(what TEXT PRIMARY KEY, messages INTEGER) WITHOUT ROWID;"
    "CREATE TABLE _partition(topic TEXT, partition INTEGER, end_offset INTEGER,"
    " last_offset INTEGER, last_hash INTEGER, last_delete INTEGER,"
    " PRIMARY KEY(topic, partition)) WITHOUT ROWID;"
    "CREATE TABLE _range(topic TEXT, partition INTEGER, first INTEGER, next INTEGER,"
    " PRIMARY KEY(topic, partition, first)) WITHOUT ROWID;"
    "CREATE TABLE _file(id INTEGER PRIMARY KEY, head_hash INTEGER, lines INTEGER, hash INTEGER);"
    "CREATE TABLE _dead_letter(id INTEGER PRIMARY KEY, origin TEXT, reason TEXT, topic TEXT,"
    " partition INTEGER, offset INTEGER, at_ms INTEGER, digest INTEGER UNIQUE, headers BLOB,"
    " key BLOB, value BLOB);"
    "CREATE TABLE _aside(source INTEGER, key BLOB, at_ms INTEGER, row BLOB,"
    " PRIMARY KEY(source, key));"
    "CREATE INDEX _aside_by_age ON _aside(at_ms);";

static const char affected_view[] =
    "CREATE INDEX _marks_by_commit ON _marks(commit_number);"
    "CREATE VIEW _affected(lu, iid, \"table\", \"commit\") AS"
    " SELECT lu, c1, name, commit_number FROM _marks JOIN _table ON id = c0;";

static struct tree_shape shape_of(const char *kind, size_t id, size_t key_count, const char *tail)
{
    struct tree_shape shape = {.key_count = key_count, .width = key_count, .tail = tail};
    snprintf(shape.name, sizeof shape.name, "_%s_%zu", kind, id);
    return shape;
}

struct tree_shape layout_rows(const struct source *source, size_t width)
{
    struct tree_shape shape = shape_of("rows", source->id, source->key.count, "meta");
    shape.width = row_sql_width(width);
    return shape;
}

struct tree_shape layout_gone(const struct source *source)
{
    struct tree_shape shape = shape_of("gone", source->id, source->key.count + 1, "at_ms");
    shape.width++;
    return shape;
}

struct tree_shape layout_links(const struct table *table)
{
    return shape_of("links", table->id, table->link.count + table->source->key.count, NULL);
}

struct tree_shape layout_route(const struct route *route)
{
    struct tree_shape shape = shape_of("route", route->id, route->columns.count + 1, "row_count");
    shape.iid_place = shape.key_count;
    return shape;
}

struct tree_shape layout_holdings(const struct route *route)
{
    struct tree_shape shape = shape_of("holdings", route->id, route->columns.count + 1, NULL);
    shape.iid_place = 1;
    return shape;
}

struct tree_shape layout_affected(void)
{
    return (struct tree_shape){"_marks", 2, 2, "commit_number", 2};
}

/* Every join is on a key prefix from either side, so a view is quick by IID, link or key. */
static void add_view_body(struct buffer *sql, const struct catalog *catalog,
                          const struct table *table)
{
    const struct source *source = table->source;
    const struct catalog_source *names = &catalog->sources[source->id];
    struct tree_shape rows = layout_rows(source, names->columns.count);
    buffer_add_text(sql, " AS SELECT h.c0 AS _iid");
    for (size_t column = 0; column < rows.width; column++) {
        bool as_text =
            column < source->routed_count && source->columns.items[column].type.kind == TYPE_TEXT;
        buffer_format(sql, as_text ? ", CAST(t.c%zu AS TEXT) AS " : ", t.c%zu AS ", column);
        db_quote_name(sql, names->columns.items[column]);
    }
    buffer_format(sql, " FROM %s h, %s r, ", layout_holdings(table->route).name,
                  layout_route(table->route).name);
    if (table->indexed)
        buffer_format(sql, "%s l, ", layout_links(table).name);
    buffer_format(sql, "%s t WHERE r.c%zu = h.c0", rows.name, table->link.count);
    for (size_t index = 0; index < table->link.count; index++) {
        buffer_format(sql, " AND r.c%zu = h.c%zu AND t.c%zu = r.c%zu", index, index + 1,
                      table->link.at[index], index);
        if (table->indexed)
            buffer_format(sql, " AND l.c%zu = r.c%zu AND l.c%zu = t.c%zu", index, index, index,
                          table->link.at[index]);
    }
    for (size_t index = 0; table->indexed && index < source->key.count; index++)
        buffer_format(sql, " AND t.c%zu = l.c%zu", index, table->link.count + index);
}

static void write_view(struct db *db, const struct catalog *catalog, const struct table *table,
                       const char *name)
{
    struct buffer sql = {0};
    buffer_add_text(&sql, "DROP VIEW IF EXISTS ");
    db_quote_name(&sql, name);
    buffer_add_text(&sql, "; CREATE VIEW ");
    db_quote_name(&sql, name);
    add_view_body(&sql, catalog, table);
    db_execute(db, buffer_text(&sql));
    buffer_free(&sql);
}

static void write_views(struct db *db, const struct staging *staging, const struct catalog *catalog,
                        const struct table *table)
{
    struct buffer name = {0};
    buffer_format(&name, "%s.%s", table->lu->name, table->name);
    write_view(db, catalog, table, buffer_text(&name));
    buffer_free(&name);
    struct table *const *first = staging->tables.items;
    while (strcasecmp((*first)->name, table->name) != 0)
        first++;
    if (*first == table)
        write_view(db, catalog, table, table->name);
}

static void create(struct db *db, struct tree_shape shape)
{
    tree_create(db, &shape);
}

void layout_create(struct db *db, const struct staging *staging, const struct catalog *catalog)
{
    struct buffer sql = {0};
    buffer_format(&sql, "PRAGMA application_id = %d; PRAGMA user_version = %d; %s",
                  STORE_APPLICATION_ID, STORE_FORMAT, bookkeeping);
    create(db, layout_affected());
    buffer_add_text(&sql, affected_view);
    LIST_EACH (source, staging->sources) {
        struct tree_shape gone = layout_gone(*source);
        create(db, layout_rows(*source, (*source)->columns.count));
        create(db, gone);
        buffer_format(&sql, "CREATE INDEX %s_by_age ON %s(at_ms);", gone.name, gone.name);
    }
    db_execute(db, buffer_text(&sql));
    buffer_free(&sql);
    LIST_EACH (route, staging->routes) {
        create(db, layout_route(*route));
        create(db, layout_holdings(*route));
    }
    LIST_EACH (table, staging->tables) {
        if ((*table)->indexed)
            create(db, layout_links(*table));
        DB_RUN(db, "INSERT INTO _table VALUES (?, ?, ?)", "itt", (int64_t)(*table)->id,
               (*table)->lu->name, (*table)->name);
        write_views(db, staging, catalog, *table);
    }
}

void layout_widen(struct db *db, const struct staging *staging, const struct catalog *catalog,
                  const struct source *source, size_t old_width)
{
    struct tree_shape rows = layout_rows(source, catalog->sources[source->id].columns.count);
    struct buffer sql = {0};
    for (size_t column = old_width; column < rows.width; column++)
        buffer_format(&sql, "ALTER TABLE %s ADD COLUMN c%zu;", rows.name, column);
    db_execute(db, buffer_text(&sql));
    buffer_free(&sql);
    LIST_EACH (table, source->tables)
        write_views(db, staging, catalog, *table);
}
