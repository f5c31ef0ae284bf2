/* The model that staging.xml describes. It does not change once loaded, so threads share it.
 *
 *   lu      a tree of tables
 *   table   a place in that tree
 *   source  the rows of a source table, stored once however many tables show them
 *   route   for some columns of a table, which instances hold each of their values
 *
 * A row is in an instance if its link's value has a route to that instance. */
#pragma once

#include "base/arena.h"
#include "base/bounds.h"
#include "base/error.h"

enum type_kind {
    TYPE_AS_SENT,
    TYPE_INTEGER,
    TYPE_REAL,
    TYPE_DECIMAL,
    TYPE_TEXT,
    TYPE_BOOLEAN,
    TYPE_BINARY,
    TYPE_JSON,
    TYPE_DATE,
    TYPE_TIME,
    TYPE_TIMESTAMP,
};

struct type {
    enum type_kind kind;
    int scale;                /* of a decimal in base64 */
    bool base64;              /* how a decimal is written when it is a string */
    int64_t units_per_second; /* of a time or timestamp that is a number; 0 if not known */
};

/* A column that staging.xml names. */
struct column {
    const char *name;
    struct type type;
    bool dropped;  /* keep="false" */
    bool routed;   /* in a key, link or IID */
    bool required; /* in a link to a parent or an IID: an insert must have it */
    long typed_at; /* the line of its <column>, if any */
};

/* Indexes into a source's columns. */
struct columns {
    size_t count;
    size_t at[MAX_KEY_COLUMNS];
};

struct source {
    size_t id;
    const char *pattern;
    const char *topic; /* or NULL */
    bool merges;       /* the pattern has a `*` */
    /* The key comes first, in the order in which rows are stored; then other routed columns. */
    LIST(struct column) columns;
    struct columns key;
    size_t routed_count;
    LIST(const char *) dropped;
    LIST(struct table *) tables;
};

struct route {
    size_t id;
    struct table *owner;
    struct columns columns;
    LIST(struct table *) children; /* the tables whose link meets these columns */
};

/* One <link>, or one column of a root's `iid`, which has no parent. */
struct link {
    const char *column, *parent;
};

struct table {
    size_t id; /* parents come before their children */
    const char *name;
    long line;
    struct lu *lu;
    struct table *parent;
    LIST(struct table *) children;
    struct source *source;
    bool stored;
    LIST(struct link) links;

    struct columns link;
    struct route *route; /* leads to this table's rows; a root's is its own, by IID */
    bool indexed;        /* the link does not lead the key, so it needs entries of its own */
    LIST(struct route *) routes; /* those that it owns */
};

struct lu {
    const char *name;
    struct table *root;
    bool source_available;
    bool record_affected;
};

struct staging {
    struct arena arena;
    const char *path;
    struct slice text;
    LIST(struct lu *) lus;
    LIST(struct table *) tables;
    LIST(struct source *) sources;
    LIST(struct route *) routes;
};

/* NULL on failure. `path` only names the text in messages. */
struct staging *staging_parse(const char *path, struct slice text, struct error *error);
struct staging *staging_load(const char *path, struct error *error);
void staging_free(struct staging *staging);

/* Ignores case. NULL, with a message that suggests one, if there is none. */
const struct lu *staging_find_lu(const struct staging *staging, const char *name,
                                 struct error *error);
/* Whether every column of the table's link is in its key. */
bool table_link_is_in_key(const struct table *table);
