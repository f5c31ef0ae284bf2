/* What is due or held, and why: for one instance, and for a whole LU. */
#pragma once

#include "store/store.h"
#include "store/sync_state.h"

/* Starts zeroed but for `store`. Read it inside a read transaction. */
struct sync_report {
    struct store *store;
    struct sync_state state;
    bool is_due;
    struct bits due; /* signals */

    struct tree *states;
    struct buffer key;
};

void sync_report_read(struct sync_report *report, const struct lu *lu, const char *iid);
/* Appends the member "_sync", unless the instance is current. */
void sync_report_write_member(const struct sync_report *report, struct buffer *out);
void sync_report_free(struct sync_report *report);

/* Instances that are not current for one same reason. */
struct sync_group {
    enum sync_status status;
    const char *reason;
    const char *example; /* an IID */
    int64_t instances;
};

struct sync_totals {
    int64_t due;
    int64_t by_status[SYNC_STATUSES];
    LIST(struct sync_group) groups; /* the largest */
};

void sync_totals_read(struct store *store, const struct lu *lu, struct sync_totals *totals,
                      struct arena *arena);
