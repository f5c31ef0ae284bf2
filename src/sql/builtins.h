/* The SQL functions that a sandbox adds to SQLite's: its own, and the project's callable ones. */
#pragma once

#include "sql/sandbox.h"

bool builtins_register(struct sandbox *sandbox, struct error *error);
/* What calling the function of that name says of a routine. */
unsigned builtins_traits(const char *name);

static inline bool builtins_is_callable(const struct function *function)
{
    return function->type == FUNCTION_REGULAR || function->type == FUNCTION_LUDB;
}
