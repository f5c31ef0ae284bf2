/* Which sources a command line means, and which file holds each one's export. */
#pragma once

#include "staging/staging.h"

struct chosen {
    const struct source *source;
    const char *path; /* or NULL */
};

struct choice {
    LIST(struct chosen) all;
    struct arena arena;
};

/* The named tables, or all. A name is a table's, with or without its LU, or a source's. `csv` is
 * NULL, a file, or a folder of files that are named after their tables. */
bool choice_make(struct choice *choice, const struct staging *staging, char *const *names,
                 size_t count, const char *csv, struct error *error);
void choice_free(struct choice *choice);
