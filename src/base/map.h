/* A hash map from borrowed bytes to pointers. Starts zeroed. */
#pragma once

#include "base/slice.h"

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

/* NULL if absent. */
void *map_get(const struct map *map, struct slice key);
/* `key` must outlive the map, and `value` must not be NULL. */
void map_put(struct map *map, struct slice key, void *value);
/* Leaves the map empty and usable. */
void map_free(struct map *map);
