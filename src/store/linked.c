#include "store/linked.h"

#include "store/layout.h"

struct linked {
    struct db *db;
    const struct table *table;
    size_t width;
    struct tree *entries; /* the link's own, or the rows themselves if it leads their key */
    struct tree *rows;    /* where to look up what those entries lack, or NULL */
    bool whole;           /* more than the key is wanted */
    size_t link_size;
    struct row row;
};

static struct linked *open_rows(struct db *db, const struct table *table, size_t width, bool whole)
{
    const struct source *source = table->source;
    struct linked *linked = memory_new(1, sizeof *linked);
    *linked = (struct linked){.db = db, .table = table, .width = width, .whole = whole};
    linked->row.values = memory_new(width, sizeof *linked->row.values);
    struct tree_shape rows = layout_rows(source, linked->whole ? width : source->key.count);
    struct tree_shape links = layout_links(table);
    if (!linked->whole)
        rows.tail = NULL;
    linked->entries = tree_open(db, table->indexed ? &links : &rows);
    if (table->indexed && linked->whole)
        linked->rows = tree_open(db, &rows);
    return linked;
}

struct linked *linked_open(struct db *db, const struct table *table, size_t width)
{
    return open_rows(db, table, width, true);
}

struct linked *linked_open_narrow(struct db *db, const struct table *table, size_t width)
{
    return open_rows(db, table, width, width > table->source->key.count);
}

void linked_close(struct linked *linked)
{
    if (!linked)
        return;
    tree_close(linked->entries);
    tree_close(linked->rows);
    free(linked->row.values);
    free(linked);
}

void linked_finish(struct linked *linked)
{
    tree_finish(linked->entries);
    tree_finish(linked->rows);
}

static const struct row *read_entry(struct linked *linked)
{
    const struct table *table = linked->table;
    if (!linked->whole) {
        size_t first = table->indexed ? table->link.count : 0;
        for (size_t column = 0; column < linked->width; column++)
            linked->row.values[column] = tree_value(linked->entries, first + column);
    } else if (!linked->rows) {
        row_read(linked->entries, &linked->row, linked->width);
    } else if (tree_seek(linked->rows, slice_from(tree_key(linked->entries), linked->link_size),
                         table->source->key.count)) {
        row_read(linked->rows, &linked->row, linked->width);
    } else {
        error_set(&linked->db->error, STATUS_FAILED,
                  "%s: the store is damaged: a link of %s leads to no row", linked->db->path,
                  table->name);
        return NULL;
    }
    return &linked->row;
}

const struct row *linked_first(struct linked *linked, struct slice link)
{
    linked->link_size = link.size;
    return tree_seek(linked->entries, link, linked->table->link.count) ? read_entry(linked) : NULL;
}

const struct row *linked_next(struct linked *linked)
{
    return tree_next(linked->entries) ? read_entry(linked) : NULL;
}

bool linked_shows(struct linked *linked, struct slice link_and_key)
{
    const struct table *table = linked->table;
    return !table->where.sql ||
           tree_seek(linked->entries, link_and_key, table->link.count + table->source->key.count);
}
