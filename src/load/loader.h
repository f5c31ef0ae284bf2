/* Sends a whole table to the store's writer, reading each piece while the last is written. */
#pragma once

#include "load/task.h"
#include "source/rows.h"

struct loader {
    const struct staging *staging;
    bool overwrites; /* the rows are current, and win over what the stream said before now */
    bool from_start;

    /* Has a load_task done, and may be called on another thread. `answer` may be NULL. */
    bool (*ask)(struct loader *loader, struct slice request, struct buffer *answer,
                struct error *error);
    void (*on_progress)(const struct source *source, int64_t rows); /* or NULL */
};

struct table_load {
    const struct source *source;
    uint64_t origin; /* a hash that tells the file or database from others */
    bool is_export;
    int64_t as_of_ms; /* an export is no older than this */

    /* Its outcome. */
    int64_t rows, rows_before; /* in all, and by an earlier command that was cut short */
    bool was_truncated;        /* so nothing was loaded */
};

/* Makes sure that there is a store and a writer, and that they fit the staging. */
bool loader_greet(struct loader *loader, struct error *error);
bool loader_send(struct loader *loader, struct table_load *load, struct row_reader *reader,
                 struct error *error);
/* Until then, the table counts as done for a command that was cut short at a later one. */
bool loader_end(struct loader *loader, const struct table_load *load, struct error *error);
