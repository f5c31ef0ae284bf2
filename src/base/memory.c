#include "base/memory.h"

#include <stdio.h>

static void *checked(void *block)
{
    if (!block) {
        fputs("iidfinder: out of memory; the store is as of its last commit\n", stderr);
        abort();
    }
    return block;
}

void *memory_new(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *memory_resize(void *block, size_t size)
{
    return checked(realloc(block, size ? size : 1));
}
