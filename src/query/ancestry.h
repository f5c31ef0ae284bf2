/* The paths from a row up through its parents: to an instance, or to what keeps it out of one. */
#pragma once

#include "store/row.h"
#include "store/store.h"

enum path_end {
    PATH_INSTANCE,
    PATH_NO_PARENT,
    PATH_NULL_LINK,
    PATH_UNKNOWN_LINK, /* its value has not come */
    PATH_FILTERED,     /* the last row fails its table's `where` */
    PATH_NOT_SEARCHED, /* no index leads to the parent, and its table is too large to go through */
};

/* `rows[0]` is in `table`, `rows[1]` in its parent, and so on. */
struct path {
    const struct table *table;
    const struct row *rows[MAX_LEVELS + 1];
    size_t length;
    enum path_end end;
    struct slice iid; /* of PATH_INSTANCE */
};

/* Used inside a read transaction. Starts with its first three members. */
struct ancestry {
    struct store *store;
    size_t most_paths;
    int64_t most_searched; /* rows, where no index helps; counts down */

    LIST(struct path) paths;
    bool has_more;
    struct arena arena; /* holds every row that is given out */
    struct buffer key;
};

void ancestry_free(struct ancestry *ancestry);

/* NULL if the source has no row with that key. */
const struct row *ancestry_find_row(struct ancestry *ancestry, const struct source *source,
                                    struct slice key);
/* Replaces `paths`. A row that is in instances gets one path to each whose IID comes after `after`,
 * which may be NULL; an orphan gets one to each thing that it waits for. Whether it is in any. */
bool ancestry_trace(struct ancestry *ancestry, const struct table *table, const struct row *row,
                    const char *after);
/* The key, in `source`, of the parent that a row links to. None if the link does not give it all.
 */
struct slice ancestry_parent_key(struct ancestry *ancestry, const struct table *table,
                                 const struct row *row);
