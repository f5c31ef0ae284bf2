/* Heap memory and growable lists. Running out of memory aborts: all state is on disk. */
#pragma once

#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* Zeroed. */
__attribute__((returns_nonnull)) void *memory_new(size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_resize(void *block, size_t size);

/* A list starts zeroed and ends with free(list.items). Adding may move the items. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

#define LIST_ADD(list, ...)                                                                        \
    ((list).items = list_make_room((list).items, (list).count, &(list).capacity,                   \
                                   sizeof(__typeof__(*(list).items))),                             \
     (list).items[(list).count] = (__VA_ARGS__), &(list).items[(list).count++])

#define LIST_EACH(item, list)                                                                      \
    for (__typeof__ (&*(list).items)(item) = (list).items;                                         \
         (item) && (item) < (list).items + (list).count; (item)++)

static inline void *list_make_room(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (items && count < *capacity)
        return items;
    *capacity = count + count / 2 + 8;
    return memory_resize(items, *capacity * item_size);
}
