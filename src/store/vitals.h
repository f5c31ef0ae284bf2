/* What the writer measures of itself. It is kept in the store, so that any reader can report it. */
#pragma once

#include "store/db.h"

enum vital {
    VITAL_COMMIT,   /* by the bound of a bucket, in microseconds: how many, and how long in all */
    VITAL_FUNCTION, /* by "LU.function": calls, and nanoseconds in all */
    VITAL_MOMENT,   /* by one of the names below: milliseconds since 1970 */
};

#define MOMENT_OF_BATCH "batch"     /* the last commit of messages */
#define MOMENT_CURRENT "current_at" /* all that the broker had then is in the store */

/* These two are for the writer's transaction. */
void vitals_add(struct db *db, enum vital vital, const char *name, int64_t count, int64_t total);
void vitals_set_moment(struct db *db, const char *name, int64_t at_ms);

/* Gives rows of name, count and total, or NULL if the writer has yet to note any. */
sqlite3_stmt *vitals_query(struct db *db, enum vital vital);

/* In microseconds, rising, and ending in INT64_MAX. */
extern const int64_t vitals_commit_buckets[];
void vitals_add_commit(struct db *db, int64_t elapsed_us);
