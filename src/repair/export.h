/* One instance as a SQLite file of its own. */
#pragma once

#include "store/store.h"

/* Writes a plain table for each of the LU's tables and local tables, as of one commit. */
bool export_instance(struct store *store, const char *lu, const char *iid, const char *path,
                     int64_t *rows, struct error *error);
