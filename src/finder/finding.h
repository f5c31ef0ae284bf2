/* The finder's state, and what its files share: going back to rows that no message has named. */
#pragma once

#include "finder/finder.h"
#include "finder/slots.h"

struct finder {
    struct store *store;
    const struct interest *interest;
    struct routing *routing;
    struct cascade *cascade;
    struct eraser *eraser;
    struct slots *slots;   /* by source */
    struct sorter *queued; /* keys to revisit, by source */
    struct linked **keys;  /* by table, once needed */
    struct buffer key;
};

/* Ready for this transaction. */
struct slots *finder_slots(struct finder *finder, const struct source *source);
/* Writes the slots, and settles routes, if so much has gathered that it is time to. */
void finder_write_if_many(struct slots *slots);

void finder_queue(struct finder *finder, const struct source *source, struct slice key);
/* Queues the table's rows that have that link, as of the last settling. */
void finder_queue_linked(struct finder *finder, const struct table *table, struct slice link);

typedef void slot_visitor(void *context, struct slots *slots, struct slot *slot);

/* Visits each key that is queued, and writes and settles what that changes. Keys that the visits
 * queue may be left for the next call. False if there were none. */
bool finder_revisit(struct finder *finder, slot_visitor *visit, void *context);
