/* For each link value that has rows and no route: how many wait there, and since when. So listing
 * or expiring orphans costs as much as there are orphans, not rows. */
#include "base/key.h"
#include "finder/routes.h"
#include "store/layout.h"

static void put_waiting(struct routing *routing, const struct table *table, struct slice link,
                        int64_t rows, int64_t latest_ms, int64_t since_ms)
{
    struct value values[MAX_KEY_COLUMNS + WAITING_SINCE_MS];
    struct value *next = values;
    while (link.size)
        *next++ = key_take(&link, &routing->arena);
    next[WAITING_ROWS] = value_of_integer(rows);
    next[WAITING_LATEST_MS] = value_of_integer(latest_ms);
    tree_put(routing->tables[table->id].waiting, values, value_of_integer(since_ms));
}

static int64_t waiting_field(const struct routing *routing, const struct table *table,
                             enum waiting_column column)
{
    return tree_value(routing->tables[table->id].waiting, table->link.count + column).integer;
}

void waiting_add(struct routing *routing, const struct table *table, struct slice link,
                 int64_t gained)
{
    struct tree *waiting = routing->tables[table->id].waiting;
    int64_t now_ms = routing->store->now_ms;
    if (!tree_seek(waiting, link, table->link.count))
        put_waiting(routing, table, link, gained, now_ms, now_ms);
    else if (waiting_field(routing, table, WAITING_ROWS) + gained == 0)
        tree_delete(waiting, link);
    else
        put_waiting(routing, table, link, waiting_field(routing, table, WAITING_ROWS) + gained,
                    gained > 0 ? now_ms : waiting_field(routing, table, WAITING_LATEST_MS),
                    waiting_field(routing, table, WAITING_SINCE_MS));
}

void waiting_begin(struct routing *routing, const struct table *table, struct slice link,
                   int64_t rows)
{
    put_waiting(routing, table, link, rows, routing->store->now_ms, routing->store->now_ms);
}

int64_t routing_last_wanted_ms(struct routing *routing, const struct table *table,
                               const struct value *row)
{
    routing->key.size = 0;
    if (notes_is_filtered(routing, table, row) ||
        !key_add_columns(&routing->key, row, table->link.at, table->link.count))
        return 0;
    struct tree *waiting = routing->tables[table->id].waiting;
    int64_t wanted_ms =
        waiting && tree_seek(waiting, buffer_slice(&routing->key), table->link.count)
            ? waiting_field(routing, table, WAITING_LATEST_MS)
            : INT64_MAX;
    tree_finish(waiting);
    return wanted_ms;
}
