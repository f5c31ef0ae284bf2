#include "verify/membership.h"

#include "store/condition.h"
#include "store/layout.h"
#include "store/row.h"

#include <inttypes.h>

struct verifier {
    struct store *store;
    struct db *db;
    struct verify_report *report;
    struct arena arena;
};

#define FORMAT(...) arena_format(&verifier->arena, __VA_ARGS__)

/* "t.c3, t.c0" */
static const char *list_columns(struct verifier *verifier, const char *table,
                                const struct columns *columns, const char *separator)
{
    const char *list = "";
    for (size_t index = 0; index < columns->count; index++)
        list = FORMAT("%s%s%s.c%zu", list, index ? separator : "", table, columns->at[index]);
    return list;
}

/* "t.c0, t.c1", or with no table, "c0, c1". */
static const char *list_first(struct verifier *verifier, const char *table, size_t count)
{
    const char *list = "";
    for (size_t index = 0; index < count; index++)
        list = FORMAT("%s%s%s%sc%zu", list, index ? ", " : "", table, *table ? "." : "", index);
    return list;
}

static const char *has_values(struct verifier *verifier, const struct columns *columns)
{
    return FORMAT("%s IS NOT NULL", list_columns(verifier, "t", columns, " IS NOT NULL AND "));
}

static int64_t select_integer(struct verifier *verifier, const char *sql)
{
    return db_integer(verifier->db, db_query(verifier->db, sql, ""));
}

static void report_rows(struct verifier *verifier, const char *check, const char *subject,
                        const char *problem, const char *sql)
{
    sqlite3_stmt *query = db_prepare(verifier->db, sql);
    while (db_step(verifier->db, query)) {
        struct value values[2 * MAX_KEY_COLUMNS];
        int count = sqlite3_column_count(query);
        for (int column = 0; column < count; column++)
            values[column] = db_column(query, column);
        verify_report_add(verifier->report, check, subject, problem, values, (size_t)count);
    }
    sqlite3_finalize(query);
}

/* Both are SELECTs of distinct rows. SQLite merges them if they come in order. */
static void compare(struct verifier *verifier, const char *check, const char *subject,
                    const char *wanted, const char *kept, size_t width)
{
    const char *order = "1";
    for (size_t place = 2; place <= width; place++)
        order = FORMAT("%s, %zu", order, place);
    report_rows(verifier, check, subject, "entries that are missing",
                FORMAT("%s EXCEPT %s ORDER BY %s", wanted, kept, order));
    report_rows(verifier, check, subject, "entries that should not be there",
                FORMAT("%s EXCEPT %s ORDER BY %s", kept, wanted, order));
}

static void compare_count(struct verifier *verifier, enum count count, size_t id,
                          const char *subject, const char *what, int64_t actual)
{
    int64_t kept = counts_get(verifier->db, count, id);
    if (kept != actual)
        verify_report_add(
            verifier->report, "counts", subject,
            FORMAT("%s: counted as %" PRId64 ", but there are %" PRId64, what, kept, actual), NULL,
            0);
}

/* ---- Rows ---- */

static const char *name_of(struct verifier *verifier, const struct table *table)
{
    return FORMAT("%s.%s", table->lu->name, table->name);
}

/* The routed columns of the rows that pass a table's `where`. */
struct filter {
    const struct table *table;
    struct condition *condition;
    struct tree *passing;
    int64_t failing;
};

static struct tree_shape shape_of_passing(const struct table *table)
{
    struct tree_shape shape = {.key_count = table->source->key.count,
                               .width = table->source->routed_count};
    snprintf(shape.name, sizeof shape.name, "temp.passing_%zu", table->id);
    return shape;
}

static const char *rows_of(struct verifier *verifier, const struct table *table)
{
    struct tree_shape shape =
        table->where.sql ? shape_of_passing(table) : layout_rows(table->source, 0);
    return FORMAT("%s t", shape.name);
}

static void apply_filter(struct verifier *verifier, struct filter *filter, const struct value *row)
{
    if (!condition_holds(filter->condition, &verifier->store->catalog, row)) {
        filter->failing++;
        return;
    }
    tree_put(filter->passing, row, (struct value){0});
    tree_finish(filter->passing);
}

static void check_rows(struct verifier *verifier, const struct source *source)
{
    LIST(struct filter) filters = {0};
    LIST_EACH (table, source->tables) {
        struct tree_shape shape = shape_of_passing(*table);
        if (!(*table)->where.sql)
            continue;
        tree_create(verifier->db, &shape);
        LIST_ADD(filters, (struct filter){*table, condition_open(&(*table)->where, source, false),
                                          tree_open(verifier->db, &shape), 0});
    }
    size_t width = store_width(verifier->store, source);
    struct tree_shape shape = layout_rows(source, width);
    struct tree *rows = tree_open(verifier->db, &shape);
    struct row row = {.values = arena_new(&verifier->arena, width * sizeof *row.values)};
    int64_t count = 0;
    int64_t incomplete = 0;
    for (bool more = tree_seek(rows, slice_of(""), 0); more; more = tree_next(rows), count++) {
        row_read(rows, &row, width);
        if (row.commit <= 0 || row.commit > verifier->report->commit)
            verify_report_add(verifier->report, "rows", source->pattern,
                              "rows that no commit wrote", row.values, source->key.count);
        incomplete += row_is_incomplete(&row, width);
        LIST_EACH (filter, filters)
            apply_filter(verifier, filter, row.values);
    }
    tree_close(rows);
    verifier->report->rows += count;
    compare_count(verifier, COUNT_ROWS, source->id, source->pattern, "rows", count);
    compare_count(verifier, COUNT_INCOMPLETE, source->id, source->pattern, "incomplete rows",
                  incomplete);
    LIST_EACH (filter, filters) {
        compare_count(verifier, COUNT_FILTERED, filter->table->id, name_of(verifier, filter->table),
                      "rows that fail its where", filter->failing);
        condition_close(filter->condition);
        tree_close(filter->passing);
    }
    free(filters.items);
}

static void check_links(struct verifier *verifier, const struct table *table)
{
    struct tree_shape links = layout_links(table);
    const char *wanted =
        FORMAT("SELECT %s, %s FROM %s WHERE %s", list_columns(verifier, "t", &table->link, ", "),
               list_first(verifier, "t", table->source->key.count), rows_of(verifier, table),
               has_values(verifier, &table->link));
    compare(verifier, "links", name_of(verifier, table), wanted,
            FORMAT("SELECT * FROM %s", links.name), links.key_count);
}

/* ---- Routes ---- */

static const char *iid_of_root_row(struct verifier *verifier, const struct table *root)
{
    const char *iid = "";
    for (size_t index = 0; index < root->link.count; index++) {
        const char *column = FORMAT("t.c%zu", root->link.at[index]);
        const char *text = FORMAT("iif(typeof(%s) = 'blob', lower(hex(%s)), CAST(%s AS TEXT))",
                                  column, column, column);
        if (root->link.count > 1)
            text = FORMAT("replace(replace(%s, '\\', '\\\\'), ':', '\\:')", text);
        iid = FORMAT("%s%s%s", iid, index ? " || ':' || " : "", text);
    }
    return iid;
}

/* Whether a row of the table, as `t`, has the route `r`. */
static const char *meets_route(struct verifier *verifier, const struct table *table)
{
    return FORMAT("(%s) = (%s)", list_first(verifier, "r", table->link.count),
                  list_columns(verifier, "t", &table->link, ", "));
}

/* Fills temp.route_N, which needs that of its owner's link. */
static void compute_route(struct verifier *verifier, const struct route *route)
{
    const struct table *owner = route->owner;
    const char *values = list_columns(verifier, "t", &route->columns, ", ");
    const char *iid =
        owner->parent ? FORMAT("r.c%zu", owner->link.count) : iid_of_root_row(verifier, owner);
    const char *members = owner->parent ? FORMAT("CROSS JOIN temp.route_%zu r WHERE %s",
                                                 owner->route->id, meets_route(verifier, owner))
                                        : FORMAT("WHERE %s", has_values(verifier, &owner->link));
    struct tree_shape shape = layout_route(route);
    snprintf(shape.name, sizeof shape.name, "temp.route_%zu", route->id);
    tree_create(verifier->db, &shape);
    db_execute(verifier->db,
               FORMAT("INSERT INTO %s SELECT %s, %s, count(*) FROM %s %s AND %s GROUP BY %s, %s",
                      shape.name, values, iid, rows_of(verifier, owner), members,
                      has_values(verifier, &route->columns), values, iid));
}

static void check_route(struct verifier *verifier, const struct route *route)
{
    size_t count = route->columns.count;
    const char *subject = name_of(verifier, route->owner);
    for (size_t index = 0; index < count; index++)
        subject = FORMAT("%s%s%s", subject, index ? ", " : " by ",
                         route->owner->source->columns.items[route->columns.at[index]].name);
    compute_route(verifier, route);
    compare(verifier, "routes", subject, FORMAT("SELECT * FROM temp.route_%zu", route->id),
            FORMAT("SELECT * FROM %s", layout_route(route).name), count + 2);
    compare(verifier, "holdings", subject,
            FORMAT("SELECT c%zu, %s FROM temp.route_%zu", count, list_first(verifier, "", count),
                   route->id),
            FORMAT("SELECT * FROM %s", layout_holdings(route).name), count + 1);
}

static void check_members(struct verifier *verifier, const struct table *table)
{
    const char *subject = name_of(verifier, table);
    const char *linked =
        FORMAT("FROM %s WHERE %s", rows_of(verifier, table), has_values(verifier, &table->link));
    int64_t members = select_integer(verifier, FORMAT("SELECT count(*) %s", linked));
    if (table->parent) {
        const char *link = list_columns(verifier, "t", &table->link, ", ");
        const char *orphans = FORMAT("temp.orphans_%zu", table->id);
        db_execute(verifier->db,
                   FORMAT("CREATE TABLE %s AS SELECT %s, count(*) AS n %s AND NOT EXISTS"
                          " (SELECT 1 FROM temp.route_%zu r WHERE %s) GROUP BY %s",
                          orphans, link, linked, table->route->id, meets_route(verifier, table),
                          link));
        members -= select_integer(verifier, FORMAT("SELECT sum(n) FROM %s", orphans));
        size_t width = table->link.count + WAITING_ROWS + 1;
        compare(verifier, "orphans", subject, FORMAT("SELECT * FROM %s", orphans),
                FORMAT("SELECT %s FROM %s", list_first(verifier, "", width),
                       layout_waiting(table).name),
                width);
    } else {
        compare_count(verifier, COUNT_INSTANCES, table->id, subject, "instances",
                      select_integer(verifier, FORMAT("SELECT count(*) FROM temp.route_%zu",
                                                      table->route->id)));
    }
    compare_count(verifier, COUNT_MEMBERS, table->id, subject, "rows in instances", members);
}

void verify_membership(struct store *store, struct verify_report *report)
{
    struct verifier verifier = {.store = store, .db = &store->db, .report = report};
    report->commit = counts_get(&store->db, COUNT_COMMITS, 0);
    compare_count(&verifier, COUNT_DEAD_LETTERS, 0, "store", "dead letters",
                  select_integer(&verifier, "SELECT count(*) FROM _dead_letter"));
    LIST_EACH (source, store->staging->sources)
        check_rows(&verifier, *source);
    LIST_EACH (table, store->staging->tables) {
        if ((*table)->indexed)
            check_links(&verifier, *table);
        LIST_EACH (route, (*table)->routes)
            check_route(&verifier, *route);
        check_members(&verifier, *table);
        arena_reset(&verifier.arena);
    }
    arena_free(&verifier.arena);
}

bool verify_file(struct store *store, struct verify_report *report)
{
    struct db *db = &store->db;
    sqlite3_stmt *query = db_query(db, "PRAGMA main.integrity_check(20)", "");
    while (db_step(db, query))
        if (strcmp(db_column_text(query, 0), "ok") != 0)
            verify_report_add(report, "file", "store.db", db_column_text(query, 0), NULL, 0);
    if ((sqlite3_errcode(db->handle) & 0xff) == SQLITE_CORRUPT)
        verify_report_add(report, "file", "store.db", sqlite3_errstr(SQLITE_CORRUPT), NULL, 0);
    return report->differences.count == 0;
}
