/* Finds the valid name that a mistyped one was most likely meant to be. Starts with `typed`. */
#pragma once

#include <stddef.h>

struct spelling {
    const char *typed;
    const char *nearest; /* NULL until a name has been offered */
    size_t distance;
};

void spelling_offer(struct spelling *spelling, const char *name);
