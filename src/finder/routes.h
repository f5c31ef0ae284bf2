/* The routing's state, and the steps that its files share. */
#pragma once

#include "finder/routing.h"
#include "store/condition.h"
#include "store/linked.h"

struct table_work {
    /* By link, then key if the link has entries. The payload is 1 for a row that came to that link
     * or -1 for one that went, then its value for each owned route; or 0 and any description. */
    struct sorter notes;
    struct tree *links, *waiting;
    struct condition *where;
    struct linked *linked;
    size_t linked_width;
    int64_t members, filtered, instances; /* to add to the counts */
};

struct route_work {
    struct sorter sums; /* by value and IID; the payload is the amount to add */
    struct tree *forward, *backward;
};

struct routing {
    struct store *store;
    struct table_work *tables;
    struct route_work *routes;
    struct effects effects;
    struct arena arena;
    struct buffer key, payload, text, iid;
};

/* ---- notes.c ---- */

/* Whether there is a row, and it fails the table's `where`. */
bool notes_is_filtered(const struct routing *routing, const struct table *table,
                       const struct value *row);
/* Appends the row's value for each route that the table owns; an empty one for NULL. */
void notes_pack_route_values(struct routing *routing, struct buffer *out, const struct table *table,
                             const struct value *row);

/* ---- waiting.c ---- */

/* Rows have come to, or left, a link that has no route. Once for each link between finishes. */
void waiting_add(struct routing *routing, const struct table *table, struct slice link,
                 int64_t gained);
/* A link that has so many rows has lost its last route. */
void waiting_begin(struct routing *routing, const struct table *table, struct slice link,
                   int64_t rows);
