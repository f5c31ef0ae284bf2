/* The store's tables and views, as docs/store.md describes them. */
#pragma once

#include "batch/catalog.h"
#include "store/tree.h"

enum {
    STORE_FORMAT = 1,
    STORE_APPLICATION_ID = 0x49494446, /* "IIDF" */
};

/* key, other columns -> meta: each of a source's rows, once. */
struct tree_shape layout_rows(const struct source *source, size_t width);
/* key, upstream -> stamp, when: the last change from that upstream to a row that is not there. */
struct tree_shape layout_gone(const struct source *source);
/* link, key: the rows of a table whose link does not lead its key. */
struct tree_shape layout_links(const struct table *table);
/* value, IID -> how many of the owner's rows in that instance have that value. */
struct tree_shape layout_route(const struct route *route);
/* IID, value: the same pairs the other way round. */
struct tree_shape layout_holdings(const struct route *route);
/* link -> these: each value of a child's link that has rows and no route. */
enum waiting_column {
    WAITING_ROWS,
    WAITING_LATEST_MS, /* when the last of them came */
    WAITING_SINCE_MS,  /* the tail */
};
struct tree_shape layout_waiting(const struct table *table);
/* table, IID -> the last commit that affected it. */
extern const struct tree_shape layout_affected;
/* See agenda.h and sync_state.h. */
extern const struct tree_shape layout_due, layout_fired, layout_ended, layout_traces, layout_states;

void layout_create(struct db *db, const struct staging *staging, const struct catalog *catalog);
/* The part of that which is named by ids; migrate/trees.c must know each kind of name. */
void layout_create_trees(struct db *db, const struct staging *staging);
/* Makes room for the columns that the catalog has gained since it had `old_width`. */
void layout_widen(struct db *db, const struct staging *staging, const struct catalog *catalog,
                  const struct source *source, size_t old_width);
/* Replaces the view "LU.name", or "name" if `lu` is NULL. */
void layout_write_view(struct db *db, const struct lu *lu, const char *name, const char *select);
