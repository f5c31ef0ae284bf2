/* Lines for the operator, on standard error. They hold no secrets, and by default no row values. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>

enum log_level {
    LEVEL_NOTE,
    LEVEL_WARNING,
    LEVEL_ERROR,
};

enum log_format {
    LOG_AS_TEXT,
    LOG_AS_JSON,
};

struct log_settings {
    enum log_format format;
    bool quiet;
    bool shows_values;
};

/* Before any other thread starts. */
void log_configure(const struct log_settings *wanted);
/* Whether a progress bar may share the stream. */
bool log_is_for_a_person(void);
/* Hides the password in any connection string or URL that a library has quoted. */
PRINTF_LIKE(2) void log_write(enum log_level level, const char *format, ...);

/* A row's value, such as an IID, or a stand-in for it unless values are wanted. */
const char *log_value(const char *value);
/* Unless values are wanted, cuts out what a database's error message quotes. */
void log_hide_quoted(char *text);
/* Names come from messages, and must not steer a terminal, forge a line or spoil JSON. */
void log_make_printable(char *text);
