#pragma once

#include "store/store.h"

#include <stdio.h>

/* Runs SQL that only reads on one instance, as a function would, and writes a JSON line a row. */
bool sql_query(struct store *store, const char *lu, const char *iid, const char *sql, FILE *file,
               struct error *error);
