#include "query/orphans.h"

#include "base/json_write.h"
#include "base/key.h"
#include "store/layout.h"
#include "store/linked.h"

static void add_group(struct orphan_groups *groups, const struct table *table, sqlite3_stmt *entry)
{
    const struct columns *columns = &table->route->columns;
    struct buffer link = {0};
    struct buffer parent = {0};
    buffer_add_byte(&parent, '{');
    for (size_t index = 0; index < columns->count; index++) {
        struct value value = db_column(entry, (int)index);
        key_add(&link, &value);
        json_write_name(&parent,
                        slice_of(table->parent->source->columns.items[columns->at[index]].name));
        json_write_value(&parent, &value);
    }
    buffer_add_byte(&parent, '}');
    LIST_ADD(groups->all, (struct orphan_group){
                              table, arena_copy(&groups->arena, buffer_slice(&link)),
                              arena_copy(&groups->arena, buffer_slice(&parent)),
                              sqlite3_column_int64(entry, (int)columns->count + WAITING_ROWS),
                              sqlite3_column_int64(entry, (int)columns->count + WAITING_SINCE_MS)});
    buffer_free(&link);
    buffer_free(&parent);
}

static void read_table(struct db *db, const struct table *table, enum orphan_order order,
                       size_t most, struct orphan_groups *groups)
{
    struct buffer sql = {0};
    buffer_format(&sql, "SELECT * FROM %s ORDER BY ", layout_waiting(table).name);
    if (order == ORPHANS_MOST_FIRST)
        buffer_format(&sql, "c%zu DESC, ", table->link.count + WAITING_ROWS);
    buffer_add_text(&sql, "since_ms LIMIT ?");
    for (sqlite3_stmt *entry = db_query(db, buffer_text(&sql), "i", (int64_t)most);
         db_step(db, entry);)
        add_group(groups, table, entry);
    buffer_free(&sql);
}

static int compare_groups(const void *left_group, const void *right_group, void *order)
{
    const struct orphan_group *left = left_group;
    const struct orphan_group *right = right_group;
    if (*(enum orphan_order *)order == ORPHANS_MOST_FIRST && left->rows != right->rows)
        return left->rows > right->rows ? -1 : 1;
    if (left->since_ms != right->since_ms)
        return left->since_ms < right->since_ms ? -1 : 1;
    if (left->table != right->table)
        return left->table->id < right->table->id ? -1 : 1;
    return slice_compare(left->link, right->link);
}

bool orphans_read(struct store *store, const char *table, enum orphan_order order, size_t most,
                  struct orphan_groups *groups, struct error *error)
{
    if (table && !staging_expect_table(store->staging, table, error))
        return false;
    LIST_EACH (each, store->staging->tables)
        if ((*each)->parent && (table ? table_has_name(*each, table) : !table_is_looked_up(*each)))
            read_table(&store->db, *each, order, most, groups);
    if (groups->all.items)
        qsort_r(groups->all.items, groups->all.count, sizeof *groups->all.items, compare_groups,
                &order);
    groups->all.count = groups->all.count < most ? groups->all.count : most;
    return db_ok(&store->db, error);
}

void orphans_free(struct orphan_groups *groups)
{
    free(groups->all.items);
    arena_free(&groups->arena);
}

static void write_keys(struct linked *rows, const struct orphan_group *group, size_t most,
                       struct buffer *out)
{
    const struct source *source = group->table->source;
    for (const struct row *row = linked_first(rows, group->link); row && most--;
         row = linked_next(rows)) {
        json_write_comma(out);
        buffer_add_byte(out, '{');
        for (size_t column = 0; column < source->key.count; column++) {
            json_write_name(out, slice_of(source->columns.items[column].name));
            json_write_value(out, &row->values[column]);
        }
        buffer_add_byte(out, '}');
    }
}

void orphans_write_json(struct store *store, const struct orphan_groups *groups, size_t most_keys,
                        struct buffer *out)
{
    buffer_add_byte(out, '[');
    LIST_EACH (group, groups->all) {
        const struct table *table = group->table;
        json_write_comma(out);
        buffer_add_byte(out, '{');
        json_write_text_member(out, "lu", table->lu->name);
        json_write_text_member(out, "table", table->name);
        json_write_text_member(out, "parent_table", table->parent->name);
        json_write_name(out, slice_of("parent"));
        buffer_add(out, group->parent);
        json_write_integer_member(out, "rows", group->rows);
        json_write_integer_member(out, "since_ms", group->since_ms);
        buffer_add_text(out, ",\"keys\":[");
        struct linked *rows = linked_open_narrow(&store->db, table, table->source->key.count);
        write_keys(rows, group, most_keys, out);
        linked_close(rows);
        buffer_add_text(out, "]}");
    }
    buffer_add_byte(out, ']');
}

int64_t orphans_oldest_ms(struct store *store, const struct table *table)
{
    struct orphan_groups oldest = {0};
    if (table->parent)
        read_table(&store->db, table, ORPHANS_OLDEST_FIRST, 1, &oldest);
    int64_t since_ms = oldest.all.count ? oldest.all.items[0].since_ms : 0;
    orphans_free(&oldest);
    return since_ms;
}
