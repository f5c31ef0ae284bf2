/* MySQL's binary log, whose positions several formats carry. */
#pragma once

#include "base/slice.h"

#include <ctype.h>
#include <stdint.h>

/* The number that ends a file's name. It outgrows its zeros, so names do not compare as text. */
static inline uint64_t binlog_number(struct slice file)
{
    size_t start = file.size;
    while (start > 0 && isdigit((unsigned char)file.data[start - 1]))
        start--;
    uint64_t number = 0;
    for (; start < file.size; start++)
        number = number * 10 + (uint64_t)(file.data[start] - '0');
    return number;
}
