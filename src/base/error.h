/* A failure on its way to the user: where, why, and what to do about it. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>

/* Also the program's exit status. */
enum status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_DEAD_LETTERS = 3,
    STATUS_NO_INSTANCE = 4,
};

struct error {
    enum status status;
    bool busy;     /* someone else holds what was wanted */
    bool outdated; /* the store was migrated just after it was opened; open it again */
    char message[1024];
};

/* The first failure stands, as later ones follow from it. */
PRINTF_LIKE(3) void error_set(struct error *error, enum status status, const char *format, ...);

/* For `return FAIL(...)` in a function that returns whether it worked. */
#define FAIL(error, ...) (error_set(error, STATUS_FAILED, __VA_ARGS__), false)
#define FAIL_USAGE(error, ...) (error_set(error, STATUS_USAGE, __VA_ARGS__), false)
