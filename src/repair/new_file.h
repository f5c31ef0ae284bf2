/* A SQLite file that appears whole and synced or not at all, is private to its owner, and never
 * replaces another. */
#pragma once

#include "store/db.h"

/* Starts zeroed. */
struct new_file {
    struct db db; /* has no journal */
    const char *path;
    char *draft;
    int descriptor;
};

/* Needs new_file_finish even if it fails. */
bool new_file_start(struct new_file *file, const char *path, struct error *error);
/* Puts the file in place, unless `error` or its connection holds a failure. */
bool new_file_finish(struct new_file *file, struct error *error);
