#include "finder/eraser.h"

#include "base/iid.h"
#include "base/key.h"
#include "finder/finding.h"
#include "store/layout.h"
#include "store/past.h"

/* Rows of a table that may have to go, once the routes have settled. */
struct lead {
    const struct table *table;
    struct slice link;
    int64_t erasure;
};

struct eraser {
    struct finder *finder;
    struct store *store;
    struct erasures erasures;
    LIST(struct lead) leads;
    struct arena arena;
    struct buffer link;

    /* While an instance is being erased. */
    const struct bits *spared;
    struct erased_rows *rows;
};

struct eraser *eraser_new(struct finder *finder, struct store *store)
{
    struct eraser *eraser = memory_new(1, sizeof *eraser);
    *eraser = (struct eraser){.finder = finder, .store = store, .erasures.db = &store->db};
    erasures_load(&eraser->erasures);
    return eraser;
}

void eraser_free(struct eraser *eraser)
{
    erasures_free(&eraser->erasures);
    free(eraser->leads.items);
    arena_free(&eraser->arena);
    buffer_free(&eraser->link);
    free(eraser);
}

struct erasures *finder_erasures(struct finder *finder)
{
    return &finder->eraser->erasures;
}

static bool mark_link(struct eraser *eraser, const struct table *table, struct slice link,
                      int64_t erasure)
{
    if (erasure != NO_ERASURE && routing_has_route(eraser->finder->routing, table, link))
        return false;
    erasures_set(&eraser->erasures, erasures_link_mark(&eraser->erasures, table, link), erasure);
    return true;
}

/* What a later message only refers to, such as a product, is not the erased instance's own. */
static void mark_children(struct eraser *eraser, const struct table *table, const struct value *row,
                          int64_t erasure)
{
    LIST_EACH (each, table->children) {
        const struct table *child = *each;
        eraser->link.size = 0;
        if ((eraser->spared ? bits_has(eraser->spared, table_signal(child))
                            : erasure != NO_ERASURE && table_is_looked_up(child)) ||
            !key_add_columns(&eraser->link, row, child->route->columns.at, child->link.count))
            continue;
        struct slice link = buffer_slice(&eraser->link);
        mark_link(eraser, child, link, erasure);
        if (erasure != NO_ERASURE)
            LIST_ADD(eraser->leads,
                     (struct lead){child, arena_copy(&eraser->arena, link), erasure});
    }
}

static bool has_route(struct eraser *eraser, const struct table *table, const struct value *row)
{
    eraser->link.size = 0;
    return key_add_columns(&eraser->link, row, table->link.at, table->link.count) &&
           (!table->parent ||
            routing_has_route(eraser->finder->routing, table, buffer_slice(&eraser->link)));
}

/* The erasure whose instance the table would put the row in, or NO_ERASURE. */
static int64_t erasure_in(struct eraser *eraser, const struct table *table, const struct value *row,
                          int64_t by_key)
{
    struct wide_hash mark;
    if (!erasures_row_mark(&eraser->erasures, table, row, &mark))
        return by_key;
    int64_t erasure = erasures_find(&eraser->erasures, mark);
    if (erasure == NO_ERASURE || !table->parent || !has_route(eraser, table, row))
        return erasure;
    erasures_set(&eraser->erasures, mark, NO_ERASURE); /* another instance has taken it up */
    return NO_ERASURE;
}

static void forget_key(struct slots *slots, struct slot *slot)
{
    slot->row = (struct row){0};
    slot->changed = true;
    for (struct trace *trace = slot->traces; trace; trace = trace->next)
        trace->wanted = false;
    slots_drop_all_aside(slots, slot->key);
    past_drop_key(slots->store, slots->source, slot->key);
}

bool eraser_screen(struct eraser *eraser, struct slots *slots, struct slot *slot)
{
    const struct source *source = slots->source;
    const struct value *row = slot->row.values;
    struct wide_hash key = erasures_key_mark(&eraser->erasures, source, slot->key);
    int64_t by_key = erasures_find(&eraser->erasures, key);
    int64_t erasure = row ? NO_ERASURE : by_key;
    bool is_root = false;
    bool is_held = row && source->references.count;
    for (size_t index = 0; row && index < source->tables.count; index++) {
        const struct table *table = source->tables.items[index];
        int64_t found = erasure_in(eraser, table, row, by_key);
        if (found != NO_ERASURE || by_key != NO_ERASURE)
            mark_children(eraser, table, row, found);
        erasure = found != NO_ERASURE ? found : erasure;
        is_root |= found != NO_ERASURE && !table->parent;
    }
    if (erasure == NO_ERASURE) {
        erasures_set(&eraser->erasures, key, NO_ERASURE);
        return false;
    }
    for (size_t index = 0; row && index < source->tables.count; index++)
        is_held |= has_route(eraser, source->tables.items[index], row);
    bool goes = is_root || !is_held;
    if (eraser->rows && row)
        ++*(goes ? &eraser->rows->removed : &eraser->rows->kept);
    if (goes) {
        erasures_set(&eraser->erasures, key, erasure);
        forget_key(slots, slot);
    }
    return goes;
}

static void screen_again(void *eraser, struct slots *slots, struct slot *slot)
{
    eraser_screen(eraser, slots, slot);
}

/* Rows that fail a `where` have no entries by link. */
static void queue_unlisted(struct eraser *eraser, const struct table *table)
{
    struct tree_shape shape = layout_rows(table->source, table->source->routed_count);
    struct tree *rows = tree_open(&eraser->store->db, &shape);
    struct value *row = memory_new(shape.width, sizeof *row);
    for (bool more = tree_seek(rows, slice_of(""), 0); more; more = tree_next(rows)) {
        struct wide_hash mark;
        for (size_t column = 0; column < shape.width; column++)
            row[column] = tree_value(rows, column);
        if (erasures_row_mark(&eraser->erasures, table, row, &mark) &&
            erasures_find(&eraser->erasures, mark) != NO_ERASURE)
            finder_queue(eraser->finder, table->source, tree_key(rows));
    }
    free(row);
    tree_close(rows);
}

void eraser_finish(struct eraser *eraser)
{
    struct bits scanned = {0};
    while (eraser->leads.count) {
        struct bits to_scan = {0};
        routing_finish(eraser->finder->routing);
        LIST_EACH (lead, eraser->leads) {
            if (!mark_link(eraser, lead->table, lead->link, lead->erasure))
                continue;
            finder_queue_linked(eraser->finder, lead->table, lead->link);
            if (eraser->rows && lead->table->where.sql && !bits_has(&scanned, lead->table->id))
                bits_add(&to_scan, lead->table->id);
        }
        LIST_EACH (table, eraser->store->staging->tables)
            if (bits_has(&to_scan, (*table)->id))
                queue_unlisted(eraser, *table);
        bits_add_all(&scanned, &to_scan);
        eraser->leads.count = 0;
        arena_reset(&eraser->arena);
        finder_revisit(eraser->finder, screen_again, eraser);
    }
}

static bool is_erased_copy(struct eraser *eraser, const struct source *source, struct slice packed)
{
    size_t width = store_width(eraser->store, source);
    struct row row = {.values = memory_new(width, sizeof *row.values)};
    bool erased = false;
    row_unpack(packed, &row, 0, width);
    LIST_EACH (table, source->tables) {
        int64_t erasure = erasure_in(eraser, *table, row.values, NO_ERASURE);
        if (erasure != NO_ERASURE)
            mark_children(eraser, *table, row.values, erasure);
        erased |= erasure != NO_ERASURE;
    }
    free(row.values);
    return erased;
}

/* Rows that are kept on the side: those that a cascade took, or that a key change has yet to. */
static void erase_copies(struct eraser *eraser, const char *select, const char *delete)
{
    struct db *db = &eraser->store->db;
    const struct staging *staging = eraser->store->staging;
    for (sqlite3_stmt *copy = db_query(db, select, ""); db_step(db, copy);) {
        size_t source = (size_t)sqlite3_column_int64(copy, 1) % staging->sources.count;
        if (is_erased_copy(eraser, staging->sources.items[source], db_column_bytes(copy, 2)))
            DB_RUN(db, delete, "i", (int64_t)sqlite3_column_int64(copy, 0));
    }
}

/* Children may be waiting for a root row that never came, or that has been deleted. */
static void lead_from_iid(struct eraser *eraser, const struct table *root, struct slice iid,
                          int64_t erasure)
{
    struct value parts[MAX_KEY_COLUMNS];
    struct value *row = arena_new(&eraser->arena, root->source->routed_count * sizeof *row);
    if (!iid_split(iid, parts, root->link.count, &eraser->arena))
        return;
    for (size_t index = 0; index < root->link.count; index++)
        row[root->link.at[index]] = parts[index];
    mark_children(eraser, root, row, erasure);
    eraser->link.size = 0;
    if (key_add_columns(&eraser->link, row, root->source->key.at, root->source->key.count)) {
        erasures_set(
            &eraser->erasures,
            erasures_key_mark(&eraser->erasures, root->source, buffer_slice(&eraser->link)),
            erasure);
        finder_queue(eraser->finder, root->source, buffer_slice(&eraser->link));
    }
}

void finder_erase(struct finder *finder, const struct lu *lu, struct slice iid,
                  const struct bits *spared, struct erased_rows *rows)
{
    struct eraser *eraser = finder->eraser;
    const struct table *root = lu->root;
    eraser->spared = spared;
    eraser->rows = rows;
    int64_t erasure =
        erasures_begin(&eraser->erasures, lu, erasures_link_mark(&eraser->erasures, root, iid),
                       finder->store->now_ms);
    lead_from_iid(eraser, root, iid, erasure);

    struct tree_shape shape = layout_holdings(root->route);
    struct tree *holdings = tree_open(&finder->store->db, &shape);
    size_t iid_size = iid_as_key(&eraser->link, iid).size;
    for (bool more = tree_seek(holdings, buffer_slice(&eraser->link), 1); more;
         more = tree_next(holdings))
        finder_queue_linked(finder, root, slice_from(tree_key(holdings), iid_size));
    tree_close(holdings);
    if (root->where.sql)
        queue_unlisted(eraser, root);

    finder_revisit(finder, screen_again, eraser);
    for (size_t marks = 0; marks != eraser->erasures.by_mark.count;) {
        eraser_finish(eraser);
        marks = eraser->erasures.by_mark.count;
        erase_copies(eraser, "SELECT id, source, row FROM _past", "DELETE FROM _past WHERE id = ?");
        erase_copies(eraser, "SELECT rowid, source, row FROM _aside",
                     "DELETE FROM _aside WHERE rowid = ?");
    }
    eraser_finish(eraser);
    routing_finish(finder->routing);
    eraser->spared = NULL;
    eraser->rows = NULL;
}
