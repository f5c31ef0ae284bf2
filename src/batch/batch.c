#include "batch/batch.h"

#include "batch/change.h"

struct batch *batch_new(size_t source_count)
{
    struct batch *batch = memory_new(1, sizeof *batch);
    batch->sources = memory_new(source_count, sizeof *batch->sources);
    batch->source_count = source_count;
    return batch;
}

void batch_free(struct batch *batch)
{
    if (!batch)
        return;
    for (size_t source = 0; source < batch->source_count; source++)
        sorter_free(&batch->sources[source].changes);
    free(batch->sources);
    free(batch->columns.items);
    free(batch->extractions.items);
    LIST_EACH (errand, batch->errands)
        if ((*errand)->release)
            (*errand)->release(*errand);
    free(batch->errands.items);
    free(batch->upstreams.items);
    free(batch->dead_letters.items);
    tallies_free(&batch->passed_over);
    offsets_free(&batch->offsets);
    arena_free(&batch->arena);
    free(batch);
}

void batch_add_change(struct batch *batch, size_t source, struct slice key, struct slice packed)
{
    struct batch_source *part = &batch->sources[source];
    batch->change_bytes -= sorter_bytes(&part->changes);
    sorter_add(&part->changes, key, packed);
    batch->change_bytes += sorter_bytes(&part->changes);
    part->has_key_changes |= change_other_key(packed).size > 0;
}

static size_t move_entangled_first(struct sorter *changes)
{
    size_t count = changes->entries.count;
    struct map entangled_keys = {0};
    for (size_t index = 0; index < count; index++) {
        struct slice other_key = change_other_key(sorter_payload(changes, index));
        if (other_key.size) {
            map_put(&entangled_keys, other_key, changes);
            map_put(&entangled_keys, sorter_key(changes, index), changes);
        }
    }
    struct sorter_entry *entries = changes->entries.items;
    struct sorter_entry *others = memory_resize(NULL, count * sizeof *others);
    size_t entangled = 0;
    for (size_t index = 0; index < count; index++) {
        if (map_get(&entangled_keys, sorter_key(changes, index)))
            entries[entangled++] = entries[index];
        else
            others[index - entangled] = entries[index];
    }
    memcpy(entries + entangled, others, (count - entangled) * sizeof *others);
    free(others);
    map_free(&entangled_keys);
    return entangled;
}

void batch_arrange(struct batch *batch)
{
    for (size_t source = 0; source < batch->source_count; source++) {
        struct batch_source *part = &batch->sources[source];
        part->entangled = part->has_key_changes ? move_entangled_first(&part->changes) : 0;
        sorter_sort(&part->changes, part->entangled);
    }
}

void tallies_add(struct tallies *tallies, const char *what, int64_t messages)
{
    struct tally *tally = map_get(&tallies->by_name, slice_of(what));
    if (!tally) {
        struct slice name = arena_copy(&tallies->arena, slice_of(what));
        tally = arena_new(&tallies->arena, sizeof *tally);
        tally->what = name.data;
        map_put(&tallies->by_name, name, tally);
        LIST_ADD(tallies->all, tally);
    }
    tally->messages += messages;
}

void tallies_free(struct tallies *tallies)
{
    free(tallies->all.items);
    map_free(&tallies->by_name);
    arena_free(&tallies->arena);
    *tallies = (struct tallies){0};
}
