/* What a batch does to instances: which of their tables it affects, and how. Finding the IIDs of a
 * row that has only changed costs a lookup, so effects are worked out only as far as something
 * listens. An `iid` here is a key of one text column. */
#pragma once

#include "store/store.h"

/* What syncs want to hear of, by signal. */
struct interest {
    struct bits tables;  /* changes to these tables */
    struct bits roots;   /* instances beginning and ending */
    struct bits orphans; /* rows whose parent is not known */
    struct bits *references_by_lu;
};

/* Starts zeroed but for `store` and `interest`. */
struct effects {
    struct store *store;
    const struct interest *interest;
    struct bits changed_references;
    int64_t rows_described;
    struct sorter ended; /* instances, by LU and IID */
    struct sorter recorded;
    struct tree *record;
};

static inline bool effects_want_table(const struct effects *effects, const struct table *table)
{
    return table->lu->record_affected || effects->store->outbox.recording ||
           bits_has(&effects->interest->tables, table_signal(table));
}

static inline bool effects_want_values(const struct table *table)
{
    return table->triggers.all.count > 0;
}

static inline bool effects_want_rows(const struct effects *effects, const struct table *table)
{
    return effects_want_values(table) || outbox_wants(&effects->store->outbox, FEED_ROWS);
}

void effects_add_table(struct effects *effects, const struct table *table, struct slice iid);
void effects_add_instance(struct effects *effects, const struct lu *lu, struct slice iid,
                          bool begins);
void effects_add_orphans(struct effects *effects, const struct table *table, struct slice link);

/* Appends a description of a row's change, which fixes its place in the order of them all. */
void effects_describe_row(struct effects *effects, struct buffer *out, const struct table *table,
                          const struct value *before, const struct value *after);
void effects_add_row(struct effects *effects, const struct table *table, struct slice iid,
                     struct slice description);

void effects_add_reference(struct effects *effects, const struct reference *reference,
                           struct slice key);

void effects_write(struct effects *effects);
void effects_free(struct effects *effects);
