/* Rows as they were, for tables whose links have onDelete. It is what lets a delete that is read
 * early or late have the effect that it had at the source; see finder/cascade.h. */
#pragma once

#include "store/row.h"
#include "store/store.h"

/* When something happened: at the source, and failing that, in which commit. */
struct moment {
    struct stamp stamp;
    int64_t commit;
};

/* Stores keep these numbers. */
enum past_kind {
    PAST_DELETED,  /* by a message */
    PAST_REPLACED, /* by a later row of the same key, with no delete between */
    PAST_ORIGINAL, /* as its messages left it, before a parent's delete removed or changed it */
    PAST_TRUNCATE, /* no row and no key: only the truncate's stamp */
};

struct past {
    int64_t id; /* 0 for none */
    enum past_kind kind;
    const struct source *source;
    struct slice key;
    struct row row;
    struct moment replaced; /* of that kind */
    bool ended;
    struct moment ending;
};

struct pasts {
    LIST(struct past) all;
};

/* Also makes it findable by the links that it has, and by those that lead to it. */
void past_add(struct store *store, struct past *past);
/* Does that for all, once the tree has changed. */
void past_link_anew(struct store *store);
void past_set_ending(struct store *store, const struct past *past);
void past_drop(struct store *store, int64_t id);
void past_drop_key(struct store *store, const struct source *source, struct slice key);
/* Drops up to `most` from before that time. */
void past_forget(struct db *db, int64_t before_ms, int64_t most);

/* Each of these replaces `found`, whose bytes last as long as `arena`. */
void past_find_by_key(struct store *store, const struct source *source, struct slice key,
                      enum past_kind kind, struct pasts *found, struct arena *arena);
/* Those that ended with a parent. */
void past_find_cascaded(struct store *store, const struct source *source, struct pasts *found,
                        struct arena *arena);
/* Parents of `child` that had this value and have ended. */
void past_find_parents(struct store *store, const struct table *child, struct slice value,
                       struct pasts *found, struct arena *arena);
void past_find_children(struct store *store, const struct table *child, struct slice value,
                        struct pasts *found, struct arena *arena);

/* A delete and an insert at one position are a key change. This notes one, `past` being 0 for the
 * insert, and is true if the other has been noted. Then `found` has the delete, if it came first.
 */
bool past_meet(struct store *store, const struct source *source, const struct stamp *stamp,
               int64_t past, struct pasts *found, struct arena *arena);
