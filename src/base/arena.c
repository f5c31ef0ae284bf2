#include "base/arena.h"

#include "base/bounds.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    BLOCK_BYTES = 64 * KIB
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    char bytes[];
};

void arena_grow(struct arena *arena, size_t size)
{
    size = size > BLOCK_BYTES ? size : BLOCK_BYTES;
    struct arena_block *block = memory_resize(NULL, sizeof *block + size);
    block->older = arena->blocks;
    block->size = size;
    arena->blocks = block;
    arena->next = block->bytes;
    arena->room = size;
}

void arena_reset(struct arena *arena)
{
    struct arena_block *block = arena->blocks;
    while (block && (block->older || block->size > BLOCK_BYTES)) {
        struct arena_block *older = block->older;
        free(block);
        block = older;
    }
    *arena = block ? (struct arena){block, block->bytes, block->size, 0} : (struct arena){0};
}

void arena_free(struct arena *arena)
{
    arena_reset(arena);
    free(arena->blocks);
    *arena = (struct arena){0};
}

struct slice arena_copy(struct arena *arena, struct slice bytes)
{
    if (!bytes.data)
        return bytes;
    char *copy = memcpy(arena_bytes(arena, bytes.size + 1), bytes.data, bytes.size);
    copy[bytes.size] = '\0';
    return (struct slice){copy, bytes.size};
}

const char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_bytes(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}
