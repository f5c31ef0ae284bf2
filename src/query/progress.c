#include "query/progress.h"

#include "base/clock.h"
#include "base/json_write.h"
#include "query/status.h"
#include "store/ledger.h"
#include "store/vitals.h"

#include <stdio.h>
#include <sys/stat.h>

static int64_t count_lag(struct db *db)
{
    struct offsets offsets = {0};
    int64_t lag = 0;
    ledger_load_offsets(db, &offsets);
    LIST_EACH (partition, offsets.partitions)
        lag += status_lag(*partition) > 0 ? status_lag(*partition) : 0;
    offsets_free(&offsets);
    return lag;
}

struct progress progress_read(struct store *store)
{
    struct db *db = &store->db;
    struct progress progress = {.writer = presence_read(store), .lag = count_lag(db)};
    int64_t current_ms = 0;
    for (sqlite3_stmt *query = vitals_query(db, VITAL_MOMENT); query && db_step(db, query);)
        if (slice_is(db_column_bytes(query, 0), MOMENT_OF_BATCH))
            progress.batch_ms = sqlite3_column_int64(query, 2);
        else if (slice_is(db_column_bytes(query, 0), MOMENT_CURRENT))
            current_ms = sqlite3_column_int64(query, 2);
    int64_t waited_ms = clock_wall_ms() - current_ms;
    if (current_ms && waited_ms > 0 && (progress.lag || progress.writer == WRITER_PAUSED))
        progress.lag_ms = waited_ms;

    struct buffer text = {0};
    struct stat log;
    buffer_format(&text, "%s-wal", db->path);
    progress.log_bytes = stat(buffer_text(&text), &log) == 0 ? log.st_size : 0;
    text.size = 0;
    if (progress.writer == WRITER_PAUSED) {
        presence_list_readers(store, &text);
        const char *readers = buffer_text(&text);
        snprintf(progress.cause, sizeof progress.cause,
                 PAUSE_CAUSE " (%lld MiB); it goes on when that transaction ends%s%s",
                 (long long)(progress.log_bytes / MIB), *readers ? "; reading now: process " : "",
                 readers);
    }
    buffer_free(&text);
    return progress;
}

void progress_write_members(const struct progress *progress, struct buffer *out)
{
    json_write_text_member(out, "writer", presence_names[progress->writer]);
    if (progress->writer == WRITER_PAUSED)
        json_write_text_member(out, "paused", progress->cause);
    json_write_integer_member(out, "lag", progress->lag);
    json_write_integer_member(out, "lag_ms", progress->lag_ms);
}
