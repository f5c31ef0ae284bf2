#pragma once

#include <stdbool.h>
#include <stdint.h>

#define DURATION_FORM "a number with ms, s, m, h or d, such as 7d"

bool duration_parse(const char *text, int64_t *milliseconds);
