/* Lines for the operator, on standard error. They never hold row values or secrets. */
#pragma once

#include "base/memory.h"

enum log_level {
    LEVEL_NOTE,
    LEVEL_WARNING,
    LEVEL_ERROR,
};

void log_set_threshold(enum log_level least);
PRINTF_LIKE(2) void log_write(enum log_level level, const char *format, ...);
/* Names come from messages, and must not steer a terminal or forge a line. */
void log_make_printable(char *text);
