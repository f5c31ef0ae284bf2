#pragma once

#include <stdbool.h>
#include <stdint.h>

#define DURATION_FORM "a number with ms, s, m, h or d, such as 7d"

bool duration_parse(const char *text, int64_t *milliseconds);

struct duration_text {
    char text[32];
};

/* Roughly, in the largest unit that gives at least 2: "90s", "5m", "3d". */
struct duration_text duration_format(int64_t ms);
