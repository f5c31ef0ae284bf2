#include "base/map.h"

#include "base/hash.h"
#include "base/memory.h"

struct map_entry {
    struct slice key;
    void *value;
};

static struct map_entry *find(const struct map *map, struct slice key)
{
    for (size_t index = hash_bytes(key);; index++) {
        struct map_entry *entry = &map->entries[index & (map->capacity - 1)];
        if (!entry->value || slice_equal(entry->key, key))
            return entry;
    }
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->entries = memory_new(map->capacity, sizeof *map->entries);
    for (size_t index = 0; index < old.capacity; index++)
        if (old.entries[index].value)
            *find(map, old.entries[index].key) = old.entries[index];
    free(old.entries);
}

void *map_get(const struct map *map, struct slice key)
{
    return map->count ? find(map, key)->value : NULL;
}

void map_put(struct map *map, struct slice key, void *value)
{
    if (map->count >= map->capacity / 2)
        grow(map);
    struct map_entry *entry = find(map, key);
    map->count += !entry->value;
    *entry = (struct map_entry){key, value};
}

void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}
