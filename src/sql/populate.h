/* Writes a population's rows into a local table, which must be loaded. */
#pragma once

#include "sql/locals.h"

/* Applies a population's rows by its mode, and its `delete`. With no rows, removes its own. */
bool locals_populate(struct locals *locals, const struct work *population,
                     const struct result *rows);
/* NULL, or why a result with these columns cannot populate the table. */
const char *locals_check_columns(const struct work *population, const struct result *rows,
                                 struct arena *arena);
/* Whether more than one population has written some row of the table. */
bool locals_have_shared_rows(const struct locals *locals, const struct local_table *local);
