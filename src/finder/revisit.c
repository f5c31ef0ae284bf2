#include "base/key.h"
#include "finder/finding.h"
#include "store/linked.h"

void finder_queue(struct finder *finder, const struct source *source, struct slice key)
{
    sorter_add(&finder->queued[source->id], key, (struct slice){0});
}

void finder_queue_linked(struct finder *finder, const struct table *table, struct slice link)
{
    const struct columns *key = &table->source->key;
    if (!finder->keys[table->id])
        finder->keys[table->id] = linked_open_narrow(&finder->store->db, table, key->count);
    struct linked *rows = finder->keys[table->id];
    for (const struct row *row = linked_first(rows, link); row; row = linked_next(rows)) {
        finder->key.size = 0;
        key_add_columns(&finder->key, row->values, key->at, key->count);
        finder_queue(finder, table->source, buffer_slice(&finder->key));
    }
    linked_finish(rows);
}

bool finder_revisit(struct finder *finder, slot_visitor *visit, void *context)
{
    bool visited = false;
    LIST_EACH (source, finder->store->staging->sources) {
        struct sorter keys = finder->queued[(*source)->id];
        if (keys.entries.count == 0)
            continue;
        finder->queued[(*source)->id] = (struct sorter){0};
        struct slots *slots = finder_slots(finder, *source);
        sorter_sort(&keys, 0);
        for (size_t index = 0; index < keys.entries.count;) {
            struct slice key = sorter_key(&keys, index);
            index = sorter_skip(&keys, index, key);
            visit(context, slots, slots_get_in_order(slots, key));
            finder_write_if_many(slots);
        }
        slots_write(slots);
        routing_settle(finder->routing, *source);
        sorter_free(&keys);
        visited = true;
    }
    return visited;
}
