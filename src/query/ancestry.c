#include "query/ancestry.h"

#include "base/key.h"
#include "store/layout.h"
#include "store/linked.h"

/* A search for the rows that `child`, a row of `table`, links to. */
struct search {
    struct ancestry *ancestry;
    const struct table *table;
    const struct row *child;
    size_t most;
    LIST(const struct row *) found;
    bool gave_up;
};

void ancestry_free(struct ancestry *ancestry)
{
    free(ancestry->paths.items);
    arena_free(&ancestry->arena);
    buffer_free(&ancestry->key);
}

static struct tree *open_tree(struct ancestry *ancestry, struct tree_shape shape)
{
    return tree_open(&ancestry->store->db, &shape);
}

static struct slice keep_key(struct ancestry *ancestry)
{
    struct slice key = arena_copy(&ancestry->arena, buffer_slice(&ancestry->key));
    ancestry->key.size = 0;
    return key;
}

static struct row *new_row(struct ancestry *ancestry, size_t width)
{
    struct row *row = arena_new(&ancestry->arena, sizeof *row);
    row->values = arena_new(&ancestry->arena, width * sizeof *row->values);
    return row;
}

const struct row *ancestry_find_row(struct ancestry *ancestry, const struct source *source,
                                    struct slice key)
{
    size_t width = store_width(ancestry->store, source);
    struct tree *rows = open_tree(ancestry, layout_rows(source, width));
    struct row *row = tree_seek(rows, key, source->key.count) ? new_row(ancestry, width) : NULL;
    if (row) {
        row_read(rows, row, width);
        row_keep(row, width, &ancestry->arena);
    }
    tree_close(rows);
    return row;
}

/* Whether the tree has the entry that starts with the row's link and ends with `rest`. */
static bool has_entry(struct ancestry *ancestry, struct tree_shape shape, const struct table *table,
                      const struct row *row, struct slice rest)
{
    if (!key_add_columns(&ancestry->key, row->values, table->link.at, table->link.count))
        return false;
    buffer_add(&ancestry->key, rest);
    struct tree *tree = open_tree(ancestry, shape);
    bool found = tree_seek(tree, keep_key(ancestry), shape.key_count);
    tree_close(tree);
    return found;
}

static struct slice key_of(struct ancestry *ancestry, const struct row *row,
                           const struct columns *columns)
{
    key_add_columns(&ancestry->key, row->values, columns->at, columns->count);
    return keep_key(ancestry);
}

/* Of a row whose link is not NULL. Only one that passes its `where` has a link entry. */
static bool passes(struct ancestry *ancestry, const struct table *table, const struct row *row)
{
    return !table->indexed || has_entry(ancestry, layout_links(table), table, row,
                                        key_of(ancestry, row, &table->source->key));
}

/* ---- Finding parents ---- */

/* Appends what the child's link says of the parent's first few `columns`, and returns how many. */
static size_t add_linked_values(struct buffer *key, const struct table *table,
                                const struct row *child, const struct columns *columns)
{
    for (size_t count = 0; count < columns->count; count++) {
        size_t pair = 0;
        while (pair < table->link.count && table->route->columns.at[pair] != columns->at[count])
            pair++;
        if (pair == table->link.count)
            return count;
        key_add(key, &child->values[table->link.at[pair]]);
    }
    return columns->count;
}

static struct slice linked_values(struct ancestry *ancestry, const struct table *table,
                                  const struct row *child, const struct columns *columns)
{
    size_t count = add_linked_values(&ancestry->key, table, child, columns);
    struct slice key = keep_key(ancestry);
    return count == columns->count ? key : (struct slice){0};
}

struct slice ancestry_parent_key(struct ancestry *ancestry, const struct table *table,
                                 const struct row *row)
{
    return linked_values(ancestry, table, row, &table->parent->source->key);
}

/* `row` needs only its routed columns. Whether to go on. */
static bool offer(struct search *search, const struct row *row)
{
    const struct table *table = search->table;
    for (size_t pair = 0; pair < table->link.count; pair++)
        if (!value_equal(&search->child->values[table->link.at[pair]],
                         &row->values[table->route->columns.at[pair]]))
            return true;
    const struct source *source = table->parent->source;
    const struct row *whole =
        ancestry_find_row(search->ancestry, source, key_of(search->ancestry, row, &source->key));
    if (whole)
        LIST_ADD(search->found, whole);
    return search->found.count < search->most;
}

static bool offer_linked(struct search *search, struct linked *rows, struct slice link)
{
    const struct row *row = linked_first(rows, link);
    while (row && offer(search, row))
        row = linked_next(rows);
    return !row;
}

static struct linked *open_linked(const struct search *search, const struct table *table)
{
    struct store *store = search->ancestry->store;
    return linked_open(&store->db, table, store_width(store, table->source));
}

static void search_instance(struct search *search, struct slice iid_key)
{
    const struct table *parent = search->table->parent;
    struct tree *holdings = open_tree(search->ancestry, layout_holdings(parent->route));
    struct linked *rows = open_linked(search, parent);
    bool more = tree_seek(holdings, iid_key, 1);
    while (more && offer_linked(search, rows, slice_from(tree_key(holdings), iid_key.size)))
        more = tree_next(holdings);
    linked_close(rows);
    tree_close(holdings);
}

/* Through the entries of any link of the parent's source whose columns are all known, and
 * that has every row. */
static bool search_by_link(struct search *search)
{
    LIST_EACH (other, search->table->parent->source->tables) {
        struct slice link =
            linked_values(search->ancestry, search->table, search->child, &(*other)->link);
        if (!link.data || (*other)->where.sql)
            continue;
        struct linked *rows = open_linked(search, *other);
        offer_linked(search, rows, link);
        linked_close(rows);
        return true;
    }
    return false;
}

/* Through the rows that have as much of the key as is known, which may be none of it. */
static void search_by_key(struct search *search)
{
    struct ancestry *ancestry = search->ancestry;
    const struct source *source = search->table->parent->source;
    size_t known = add_linked_values(&ancestry->key, search->table, search->child, &source->key);
    struct tree *rows = open_tree(ancestry, layout_rows(source, source->routed_count));
    struct row *row = new_row(ancestry, source->routed_count);
    for (bool more = tree_seek(rows, keep_key(ancestry), known); more;) {
        for (size_t column = 0; column < source->routed_count; column++)
            row->values[column] = tree_value(rows, column);
        search->gave_up = known < source->key.count && ancestry->most_searched-- <= 0;
        more = !search->gave_up && offer(search, row) && tree_next(rows);
    }
    tree_close(rows);
}

static bool has_orphans(struct db *db, const struct table *table)
{
    return counts_get(db, COUNT_ROWS, table->source->id) > counts_get(db, COUNT_MEMBERS, table->id);
}

/* ---- Paths ---- */

static void add_path(struct ancestry *ancestry, struct path *path, enum path_end end)
{
    path->end = end;
    if (ancestry->paths.count < ancestry->most_paths)
        LIST_ADD(ancestry->paths, *path);
    else
        ancestry->has_more = true;
}

static void trace_to_instance(struct ancestry *ancestry, struct path path, struct slice iid_key)
{
    for (const struct table *table = path.table; table->parent; table = table->parent) {
        struct search search = {ancestry, table, path.rows[path.length - 1], .most = 1};
        if (ancestry_parent_key(ancestry, table, search.child).data)
            search_by_key(&search);
        else
            search_instance(&search, iid_key);
        if (search.found.count)
            path.rows[path.length++] = search.found.items[0];
        else
            error_set(&ancestry->store->db.error, STATUS_FAILED,
                      "%s: the store is damaged: a row of %s is in an instance without its parent",
                      ancestry->store->db.path, table->name);
        free(search.found.items);
    }
    struct value iid = key_take(&iid_key, &ancestry->arena);
    path.iid = value_bytes(&iid);
    add_path(ancestry, &path, PATH_INSTANCE);
}

static bool trace_to_instances(struct ancestry *ancestry, const struct path *start,
                               const char *after)
{
    const struct table *table = start->table;
    size_t columns = table->link.count;
    struct slice link = key_of(ancestry, start->rows[0], &table->link);
    if (!link.size || !passes(ancestry, table, start->rows[0]))
        return false;
    struct tree *route = open_tree(ancestry, layout_route(table->route));
    bool is_member = tree_seek(route, link, columns);
    bool more = is_member;
    if (more && after) {
        struct value iid = value_of_bytes(VALUE_TEXT, slice_of(after));
        buffer_add(&ancestry->key, link);
        key_add(&ancestry->key, &iid);
        struct slice last = keep_key(ancestry);
        more = tree_seek_from(route, last, columns + 1, columns) &&
               (!slice_equal(tree_key(route), last) || tree_next(route));
    }
    for (; more && !ancestry->has_more; more = tree_next(route))
        trace_to_instance(ancestry, *start,
                          arena_copy(&ancestry->arena, slice_from(tree_key(route), link.size)));
    tree_close(route);
    return is_member;
}

static bool stops_at_link(struct ancestry *ancestry, struct path *path, const struct table *table)
{
    const struct row *row = path->rows[path->length - 1];
    for (size_t pair = 0; pair < table->link.count; pair++) {
        const struct value *value = &row->values[table->link.at[pair]];
        if (value_is_null(value)) {
            add_path(ancestry, path, value_is_known(value) ? PATH_NULL_LINK : PATH_UNKNOWN_LINK);
            return true;
        }
    }
    if (table->parent && passes(ancestry, table, row))
        return false;
    add_path(ancestry, path, PATH_FILTERED);
    return true;
}

/* Every parent of an orphan is an orphan too. */
static void trace_orphan(struct ancestry *ancestry, struct path *path, const struct table *table)
{
    if (stops_at_link(ancestry, path, table))
        return;
    struct search search = {ancestry, table, path->rows[path->length - 1],
                            .most = ancestry->most_paths + 1};
    if (has_orphans(&ancestry->store->db, table->parent) &&
        (ancestry_parent_key(ancestry, table, search.child).data || !search_by_link(&search)))
        search_by_key(&search);
    if (search.found.count == 0)
        add_path(ancestry, path, search.gave_up ? PATH_NOT_SEARCHED : PATH_NO_PARENT);
    for (size_t index = 0; index < search.found.count && !ancestry->has_more; index++) {
        path->rows[path->length++] = search.found.items[index];
        trace_orphan(ancestry, path, table->parent);
        path->length--;
    }
    free(search.found.items);
}

bool ancestry_trace(struct ancestry *ancestry, const struct table *table, const struct row *row,
                    const char *after)
{
    struct path path = {.table = table, .rows = {row}, .length = 1};
    ancestry->paths.count = 0;
    ancestry->has_more = false;
    if (trace_to_instances(ancestry, &path, after))
        return true;
    trace_orphan(ancestry, &path, table);
    return false;
}
