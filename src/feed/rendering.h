/* The renderer's state, which render.c and listing.c share. */
#pragma once

#include "feed/render.h"
#include "query/instances.h"
#include "store/linked.h"

/* What a signal stands for: a table, a reference, or a local table and its LU's root. */
struct subject {
    const struct table *table;
    const struct reference *reference;
    const struct local_table *local;

    /* Not of a local table. */
    const struct source *source;
    struct tree *rows, *route;
    struct linked *linked;
    struct row row;
    size_t width;
};

struct renderer {
    struct store *store;
    enum feed_form form;
    int partitions;
    struct instances *instances;
    struct subject subjects[MAX_BITS];
    struct buffer key, value, scratch;
    struct arena arena;
};
