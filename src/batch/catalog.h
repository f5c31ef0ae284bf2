/* What has been learnt from messages: each source's columns, and the real tables that feed it.
 * The decoder and the store each have a copy, and batches carry the additions between them. */
#pragma once

#include "base/map.h"
#include "batch/stamp.h"
#include "staging/staging.h"

/* A table of a source database. Its id is its index in the catalog plus one. */
struct upstream {
    size_t source;
    const char *server;
    const char *name;  /* "db.schema.table" */
    const char *topic; /* where it was first seen, or NULL */
    bool truncated;
    struct stamp truncate;
};

struct catalog_source {
    LIST(const char *) columns; /* those in staging.xml, then others as first seen */
};

struct catalog {
    struct arena arena;
    struct catalog_source *sources;
    size_t source_count;
    LIST(struct upstream) upstreams;
    struct map sighted; /* the decoder's: snapshots, by upstream and partition */
};

void catalog_init(struct catalog *catalog, const struct staging *staging);
void catalog_free(struct catalog *catalog);
/* These copy the text. */
const char *catalog_add_column(struct catalog *catalog, size_t source, struct slice name);
struct upstream *catalog_add_upstream(struct catalog *catalog, const struct upstream *upstream);
