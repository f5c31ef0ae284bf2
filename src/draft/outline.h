/* The tree of tables that a root's foreign keys suggest. */
#pragma once

#include "source/schema.h"

enum branch_kind {
    BRANCH_OWNED,  /* the root, or a table that refers to an owned one */
    BRANCH_LOOKUP, /* one that its parent refers to, as an order line does to a product */
    BRANCH_ECHO,   /* an owned table again, only to repeat a second foreign key's ON DELETE */
};

struct branch {
    enum branch_kind kind;
    const char *name;
    struct schema_table *table;
    struct branch *parent;
    const struct foreign_key *key; /* that brings it here; NULL for the root */
    struct column_names link, parent_columns;
    enum key_action on_delete;
    LIST(struct branch *) children;
};

/* Starts zeroed. */
struct outline {
    LIST(struct branch *) branches; /* the root first */
    /* Those of its tables that no link stands for. */
    LIST(const struct foreign_key *) unfollowed;
    /* Those whose actions change rows with no message, and that no link can repeat. */
    LIST(const struct foreign_key *) unlogged;
    struct arena arena;
};

/* `root` is a table's name, with or without its schema. */
bool outline_make(struct outline *outline, struct schema *schema, const char *root,
                  struct error *error);
void outline_free(struct outline *outline);
bool branch_link_is_in_key(const struct branch *branch);
