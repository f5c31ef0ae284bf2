/* The console's files and the API's description, which cmake/console.cmake builds in. */
#pragma once

#include "base/slice.h"

struct asset {
    const char *path, *type;
    struct slice bytes;
};

/* It ends with one that has no path. */
extern const struct asset assets[];
