/* Records, each a key and a payload, gathered in any order and then read in key order. Sorted
 * access is what makes a B-tree cheap, so every write to the store passes through one of these.
 * A record costs its bytes plus 18. Starts zeroed. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

struct sorter_entry {
    uint64_t digest; /* eight bytes of the key, so that sorting seldom leaves this array */
    const char *record;
};

struct sorter {
    struct arena arena;
    LIST(struct sorter_entry) entries;
};

/* No key may be a proper prefix of another, which holds for keys of the same columns. */
void sorter_add(struct sorter *sorter, struct slice key, struct slice payload);
/* Sorts the entries from `first` on. Equal keys keep their order. */
void sorter_sort(struct sorter *sorter, size_t first);
/* Leaves the sorter empty and usable. */
void sorter_free(struct sorter *sorter);

static inline size_t sorter_bytes(const struct sorter *sorter)
{
    return sorter->arena.used + sorter->entries.count * sizeof(struct sorter_entry);
}

static inline struct slice sorter_field(const char *start)
{
    struct slice rest = {start, MAX_VARINT_BYTES};
    size_t size = take_varint(&rest);
    return (struct slice){rest.data, size};
}

static inline struct slice sorter_key(const struct sorter *sorter, size_t index)
{
    /* Records lie in arrival order, so a sorted walk would miss the CPU cache at each step. */
    enum {
        LOOKAHEAD = 8
    };
    if (index + LOOKAHEAD < sorter->entries.count)
        __builtin_prefetch(sorter->entries.items[index + LOOKAHEAD].record);
    return sorter_field(sorter->entries.items[index].record);
}

static inline struct slice sorter_payload(const struct sorter *sorter, size_t index)
{
    struct slice key = sorter_field(sorter->entries.items[index].record);
    return sorter_field(key.data + key.size);
}

/* The index after the last entry, from `index` on, whose key starts with `prefix`. */
static inline size_t sorter_skip(const struct sorter *sorter, size_t index, struct slice prefix)
{
    while (index < sorter->entries.count && slice_starts_with(sorter_key(sorter, index), prefix))
        index++;
    return index;
}
