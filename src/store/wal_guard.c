#include "store/wal_guard.h"

enum {
    CHECKPOINT_FRAMES = 1000, /* SQLite's own */
    SALT_OFFSET = 16,         /* sqlite.org/fileformat2.html#walformat */
};

/* The salt in the log's header changes each time that the log begins again. */
static uint32_t generation_of(sqlite3 *handle)
{
    uint32_t salt = 0;
    sqlite3_file *log = NULL;
    sqlite3_file_control(handle, NULL, SQLITE_FCNTL_JOURNAL_POINTER, (void *)&log);
    log->pMethods->xRead(log, &salt, sizeof salt, SALT_OFFSET);
    return salt;
}

static bool checkpoint(sqlite3 *handle)
{
    int frames = 0;
    int copied = 0;
    sqlite3_wal_checkpoint_v2(handle, NULL, SQLITE_CHECKPOINT_PASSIVE, &frames, &copied);
    return copied == frames;
}

/* Under a steady load of short reads, one always began just before the commit, and a single
 * checkpoint would never reach the log's end. That read is over by the time of a second. */
static int after_commit(void *context, sqlite3 *handle, const char *name, int frames)
{
    (void)name;
    struct wal_guard *guard = context;
    uint32_t generation = generation_of(handle);
    if (generation != guard->generation)
        guard->frames = guard->largest = 0;
    if (frames - guard->frames > guard->largest)
        guard->largest = frames - guard->frames;
    guard->generation = generation;
    guard->frames = frames;
    if (frames >= CHECKPOINT_FRAMES && !checkpoint(handle))
        checkpoint(handle);
    return SQLITE_OK;
}

void wal_guard_start(struct wal_guard *guard, struct db *db, int64_t limit_bytes)
{
    int64_t page_bytes = db_integer(db, db_query(db, "PRAGMA page_size", ""));
    *guard =
        (struct wal_guard){.db = db, .limit_frames = page_bytes ? limit_bytes / page_bytes : 0};
    guard->busy_timeout_ms = (int)db_integer(db, db_query(db, "PRAGMA busy_timeout", ""));
    sqlite3_wal_hook(db->handle, after_commit, guard);
}

void wal_guard_end(struct wal_guard *guard)
{
    sqlite3_wal_autocheckpoint(guard->db->handle, CHECKPOINT_FRAMES);
}

bool wal_guard_is_pinned(struct wal_guard *guard)
{
    if (guard->frames - guard->largest <= guard->limit_frames)
        return false;
    sqlite3 *handle = guard->db->handle;
    sqlite3_busy_timeout(handle, 0);
    int code = sqlite3_wal_checkpoint_v2(handle, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(handle, guard->busy_timeout_ms);
    if (code == SQLITE_OK)
        guard->frames = guard->largest = 0;
    return code == SQLITE_BUSY;
}
