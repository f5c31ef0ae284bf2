/* Memory that is freed all at once: per message, per batch or per process. Starts zeroed. */
#pragma once

#include "base/memory.h"
#include "base/slice.h"

#include <stdint.h>

struct arena {
    struct arena_block *blocks;
    char *next;
    size_t room;
    size_t used; /* bytes handed out since the last reset */
};

void arena_grow(struct arena *arena, size_t size);
/* Keeps one block for reuse. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

/* Not aligned and not zeroed. */
__attribute__((returns_nonnull)) static inline char *arena_bytes(struct arena *arena, size_t size)
{
    if (size >= arena->room)
        arena_grow(arena, size);
    char *bytes = arena->next;
    arena->next += size;
    arena->room -= size;
    arena->used += size;
    return bytes;
}

/* Aligned and zeroed. */
__attribute__((returns_nonnull)) static inline void *arena_new(struct arena *arena, size_t size)
{
    enum {
        ALIGNMENT = 8
    };
    char *bytes = arena_bytes(arena, size + ALIGNMENT - 1);
    return memset(bytes + (-(uintptr_t)bytes & (ALIGNMENT - 1)), 0, size);
}

/* The copy ends in a NUL, so it is also a C string. A copy of none is none. */
struct slice arena_copy(struct arena *arena, struct slice bytes);
PRINTF_LIKE(2) const char *arena_format(struct arena *arena, const char *format, ...);
