/* A table's rows from a CSV export. The file is read through once when it is opened, so that one
 * with a fault loads nothing. */
#pragma once

#include "source/rows.h"
#include "store/store.h"

/* How an export writes NULL. */
enum null_style {
    NULL_AUTO, /* \N if the file has one, and else nothing at all */
    NULL_EMPTY,
    NULL_WORD,
    NULL_ESCAPE,
    NULL_QUOTES, /* nothing, in quotes too */
};

struct csv_options {
    const char *encoding;
    enum null_style null_style;
    bool decimal_comma;
};

/* `store`, which may be NULL, tells what messages have shown of undeclared columns. `origin` gets a
 * hash of the file and of how it is read. NULL on failure. */
struct row_reader *csv_file_open(const char *path, const struct source *source,
                                 const struct csv_options *options, struct store *store,
                                 uint64_t *origin, struct error *error);
