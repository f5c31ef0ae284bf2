/* A backup is one SQLite file: the store's, page for page, as of one commit. */
#pragma once

#include "store/store.h"

#include <stdatomic.h>

struct backup {
    const char *folder, *path;
    const atomic_bool *stop;
    int64_t commit, bytes; /* filled in */
};

/* Needs nothing of the store's writer, which may go on. */
bool backup_write(struct backup *backup, struct error *error);
/* Checks the file and makes a store of it, in a folder that has none. */
bool backup_restore(struct backup *backup, struct error *error);
