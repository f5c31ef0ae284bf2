/* A SQL expression on one row of a source: a table's `where`, or a purge's. It runs on a connection
 * of its own, which has no tables. */
#pragma once

#include "base/value.h"
#include "batch/catalog.h"

/* Checks every condition in the file. */
bool conditions_check(const struct staging *staging, struct error *error);

/* `predicate` must have been checked. Only with `sees_clock` can the same row get two answers. */
struct condition *condition_open(const struct predicate *predicate, const struct source *source,
                                 bool sees_clock);
void condition_close(struct condition *condition);

/* `row` has all of the catalog's columns. One that the catalog lacks is NULL, and an expression
 * that fails, as on malformed JSON, does not hold. */
bool condition_holds(struct condition *condition, const struct catalog *catalog,
                     const struct value *row);
/* A column that it names and that the catalog lacks, or NULL. */
const char *condition_unknown_column(struct condition *condition, const struct catalog *catalog);
