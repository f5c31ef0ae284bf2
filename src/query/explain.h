/* Why a row is in the instances that it is in, or in none. For a table whose name is in several LUs
 * there are several places:
 *
 *   {"commit": 9, "dead_letters": 0, "places": [{
 *     "lu": "Customer", "table": "order_line", "key": {"order_id": 10, "line_no": 1},
 *     "state": "member",         or "orphan", "deleted", "absent", or "reference" with a null "lu"
 *     "last_change": CHANGE,     of a deleted row, the delete; of an absent one, any truncate
 *     "incomplete": ["price"],   only if so: the columns whose values have not come
 *     "iids": ["7"],
 *     "more": false,             for more, ask again with the last IID as `after`
 *     "paths": [{
 *       "steps": [{"table": "order_line", "key": {...}, "link": {"order_id": 10}}, ...],
 *       "end": "instance", "iid": "7"}]}]}
 *
 * A path goes up from the row. An orphan's ends in "null_link", "unknown_link", "filtered" (by the
 * "where" that it gives), "no_parent" or "not_searched". The last two have
 * "parent": {"table": "orders", "columns": {"id": 10}}, with "deleted": CHANGE if that is known.
 * A CHANGE has what is known of "commit", "source", "server", "position", "time", "partition",
 * "snapshot", "dead_letter" (if a retry made it) and "deleted_at". A change with no position, such
 * as a tombstone, may have the "after_position" of the one before it. */
#pragma once

#include "store/store.h"

enum {
    DEFAULT_EXPLAINED_PATHS = 20,
    MAX_EXPLAINED_PATHS = 1000,
};

struct explain_request {
    const char *table;      /* "orders", "Customer.orders", or the source's name */
    const char *const *key; /* as typed_key.h says: most simply one word, "10:1" */
    size_t key_words;
    const char *after; /* an IID, or NULL */
    int64_t limit;     /* paths for each place; 0 for the default */
    bool unbounded;    /* go through a table of any size, where no index leads to a parent */
};

/* A read of its own. A row that is not there is no failure. A wrong table or key is STATUS_USAGE.
 */
bool explain_write_json(struct store *store, const struct explain_request *request,
                        struct buffer *out, struct error *error);
