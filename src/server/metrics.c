/* Prometheus's text format. Labels hold names from staging.xml and Kafka, and never a row's value.
 */
#include "base/clock.h"
#include "query/orphans.h"
#include "query/status.h"
#include "server/service.h"
#include "store/vitals.h"

#define FAMILIES(X)                                                                                \
    X(WRITER_UP, "writer_up", "gauge", "Whether the store has a writer.")                          \
    X(PAUSED, "ingest_paused", "gauge", "Whether a reader that pins the log has paused ingest.")   \
    X(LOG_BYTES, "wal_bytes", "gauge", "Size of the write-ahead log's file.")                      \
    X(LAG, "lag_messages", "gauge", "Messages yet to be read, as of the last commit.")             \
    X(LAG_TIME, "lag_seconds", "gauge", "How long the oldest message yet to be read has waited.")  \
    X(MESSAGES, "messages_total", "counter", "Messages committed.")                                \
    X(COMMITS, "commits_total", "counter", "Commits.")                                             \
    X(LAST_COMMIT, "last_commit_timestamp_seconds", "gauge", "When a batch last committed.")       \
    X(COMMIT_TIME, "commit_seconds", "histogram", "Time to apply and commit a batch.")             \
    X(DEAD_LETTERS, "dead_letters", "gauge", "Messages that could not be applied.")                \
    X(INSTANCES, "instances", "gauge", "Instances.")                                               \
    X(ROWS, "rows", "gauge", "Rows that are in some instance.")                                    \
    X(ORPHANS, "orphans", "gauge", "Rows that are in no instance.")                                \
    X(ORPHAN_AGE, "orphan_age_seconds", "gauge", "Age of the oldest orphan.")                      \
    X(INCOMPLETE, "incomplete_rows", "gauge", "Rows that lack columns.")                           \
    X(CHANGES, "changes_total", "counter", "Changes to the table's source.")                       \
    X(STALE, "stale_changes_total", "counter", "Changes that were older than their row.")          \
    X(SYNCS, "syncs", "gauge", "Instances that are not current, by state.")                        \
    X(CALLS, "function_calls_total", "counter", "Runs of a function.")                             \
    X(FUNCTION_TIME, "function_seconds_total", "counter",                                          \
      "Time in a function and those it calls.")                                                    \
    X(ANSWERS, "http_responses_total", "counter", "HTTP responses, by class of status.")

#define AS_ENUM(id, name, type, help) METRIC_##id,
#define AS_ENTRY(id, name, type, help) {"iidfinder_" name, type, help},

enum metric {
    FAMILIES(AS_ENUM) METRICS
};

static const struct {
    const char *name, *type, *help;
} families[] = {FAMILIES(AS_ENTRY)};

/* A family's lines must stay together, whichever store they are of. */
struct scrape {
    struct buffer lines[METRICS];
    const char *of_store; /* the label that names the one in hand */
    struct arena *arena;
};

static const char *with_label(struct scrape *scrape, const char *labels, const char *name,
                              struct slice value)
{
    struct buffer text = {0};
    buffer_format(&text, "%s%s%s=\"", labels, *labels ? "," : "", name);
    while (value.size) {
        unsigned byte = take_byte(&value);
        if (byte == '\\' || byte == '"' || byte == '\n')
            buffer_add_byte(&text, '\\');
        buffer_add_byte(&text, byte == '\n' ? 'n' : byte);
    }
    buffer_add_byte(&text, '"');
    const char *copy = arena_copy(scrape->arena, buffer_slice(&text)).data;
    buffer_free(&text);
    return copy;
}

static void add_part(struct scrape *scrape, enum metric metric, const char *suffix,
                     const char *labels, double value)
{
    buffer_format(&scrape->lines[metric], "%s%s{%s} %.15g\n", families[metric].name, suffix, labels,
                  value);
}

static void add(struct scrape *scrape, enum metric metric, const char *labels, int64_t value)
{
    add_part(scrape, metric, "", labels, (double)value);
}

static void add_seconds(struct scrape *scrape, enum metric metric, const char *labels, int64_t ms)
{
    add_part(scrape, metric, "", labels, (double)ms / 1e3);
}

static const char *of_lu(struct scrape *scrape, const struct lu *lu)
{
    return with_label(scrape, scrape->of_store, "lu", slice_of(lu->name));
}

static const char *of_table(struct scrape *scrape, const struct table *table)
{
    return with_label(scrape, of_lu(scrape, table->lu), "table", slice_of(table->name));
}

static void add_totals(struct scrape *scrape, const struct store_status *status)
{
    const char *labels = scrape->of_store;
    const struct progress *progress = &status->progress;
    add(scrape, METRIC_WRITER_UP, labels, progress->writer != WRITER_NONE);
    add(scrape, METRIC_PAUSED, labels, progress->writer == WRITER_PAUSED);
    add(scrape, METRIC_LOG_BYTES, labels, progress->log_bytes);
    add_seconds(scrape, METRIC_LAG_TIME, labels, progress->lag_ms);
    add_seconds(scrape, METRIC_LAST_COMMIT, labels, progress->batch_ms);
    add(scrape, METRIC_MESSAGES, labels, status->messages);
    add(scrape, METRIC_COMMITS, labels, status->commit);
    add(scrape, METRIC_DEAD_LETTERS, labels, status->dead_letters);
    LIST_EACH (partition, status->offsets.partitions)
        if (status_lag(*partition) >= 0)
            add(scrape, METRIC_LAG,
                arena_format(scrape->arena, "%s,partition=\"%d\"",
                             with_label(scrape, labels, "topic", slice_of((*partition)->topic)),
                             (*partition)->number),
                status_lag(*partition));
}

static void add_lus(struct scrape *scrape, const struct store_status *status)
{
    LIST_EACH (lu, status->staging->lus) {
        const char *labels = of_lu(scrape, *lu);
        const struct sync_totals *syncs = &status->syncs[(*lu)->id];
        add(scrape, METRIC_INSTANCES, labels, status->tables[(*lu)->root->id].instances);
        add(scrape, METRIC_SYNCS, with_label(scrape, labels, "state", slice_of("due")), syncs->due);
        for (int state = SYNC_HELD; state < SYNC_STATUSES; state++)
            add(scrape, METRIC_SYNCS,
                with_label(scrape, labels, "state", slice_of(sync_status_names[state])),
                syncs->by_status[state]);
    }
    LIST_EACH (table, status->staging->tables) {
        const char *labels = of_table(scrape, *table);
        const struct table_status *counts = &status->tables[(*table)->id];
        add(scrape, METRIC_ROWS, labels, counts->rows);
        add(scrape, METRIC_ORPHANS, labels, counts->orphans);
        add(scrape, METRIC_INCOMPLETE, labels, counts->incomplete);
        add(scrape, METRIC_CHANGES, labels, counts->changes);
        add(scrape, METRIC_STALE, labels, counts->stale);
    }
}

static void add_orphan_ages(struct scrape *scrape, struct store *store)
{
    LIST_EACH (table, store->staging->tables) {
        int64_t since_ms = orphans_oldest_ms(store, *table);
        add_seconds(scrape, METRIC_ORPHAN_AGE, of_table(scrape, *table),
                    since_ms ? clock_wall_ms() - since_ms : 0);
    }
}

static void add_commit_times(struct scrape *scrape, struct db *db)
{
    int64_t count = 0;
    int64_t total_us = 0;
    int64_t bound_us = 0;
    for (const int64_t *bucket = vitals_commit_buckets; bound_us != INT64_MAX; bucket++) {
        bound_us = *bucket;
        for (sqlite3_stmt *query = vitals_query(db, VITAL_COMMIT); query && db_step(db, query);)
            if (sqlite3_column_int64(query, 0) == bound_us) {
                count += sqlite3_column_int64(query, 1);
                total_us += sqlite3_column_int64(query, 2);
            }
        const char *bound = bound_us == INT64_MAX
                                ? "+Inf"
                                : arena_format(scrape->arena, "%g", (double)bound_us / 1e6);
        add_part(scrape, METRIC_COMMIT_TIME, "_bucket",
                 with_label(scrape, scrape->of_store, "le", slice_of(bound)), (double)count);
    }
    add_part(scrape, METRIC_COMMIT_TIME, "_sum", scrape->of_store, (double)total_us / 1e6);
    add_part(scrape, METRIC_COMMIT_TIME, "_count", scrape->of_store, (double)count);
}

static void add_function_times(struct scrape *scrape, struct db *db)
{
    for (sqlite3_stmt *query = vitals_query(db, VITAL_FUNCTION); query && db_step(db, query);) {
        const char *labels =
            with_label(scrape, scrape->of_store, "function", db_column_bytes(query, 0));
        add(scrape, METRIC_CALLS, labels, sqlite3_column_int64(query, 1));
        add_part(scrape, METRIC_FUNCTION_TIME, "", labels, sqlite3_column_double(query, 2) / 1e9);
    }
}

static bool read_metrics(const struct reader *reader, void *context, struct buffer *out,
                         struct error *error)
{
    (void)out;
    struct scrape *scrape = context;
    struct db *db = &reader->store->db;
    size_t sizes[METRICS];
    for (int metric = 0; metric < METRICS; metric++)
        sizes[metric] = scrape->lines[metric].size;
    struct store_status status;
    if (status_read(reader->store, &status, error)) {
        add_totals(scrape, &status);
        add_lus(scrape, &status);
        add_orphan_ages(scrape, reader->store);
        add_commit_times(scrape, db);
        add_function_times(scrape, db);
    }
    status_free(&status);
    if (db_ok(db, error))
        return true;
    for (int metric = 0; metric < METRICS; metric++)
        scrape->lines[metric].size = sizes[metric];
    return false;
}

void answer_metrics(struct exchange *exchange)
{
    struct scrape scrape = {.arena = &exchange->arena};
    struct folders folders = routes_folders(exchange);
    exchange->type = "text/plain; version=0.0.4; charset=utf-8";
    LIST_EACH (folder, folders.all) {
        scrape.of_store =
            with_label(&scrape, "", "store", slice_of(stores_name(*folder, scrape.arena)));
        routes_read(exchange, *folder, (struct reading){LANE_SURVEY, read_metrics, &scrape});
    }
    for (int digit = MHD_HTTP_OK / 100; digit < STATUS_CLASSES; digit++)
        add(&scrape, METRIC_ANSWERS, arena_format(scrape.arena, "status=\"%dxx\"", digit),
            exchange->service->answers[digit]);
    for (int metric = 0; metric < METRICS; metric++) {
        const char *name = families[metric].name;
        if (!exchange_is_refused(exchange))
            buffer_format(&exchange->body, "# HELP %s %s\n# TYPE %s %s\n%s", name,
                          families[metric].help, name, families[metric].type,
                          buffer_text(&scrape.lines[metric]));
        buffer_free(&scrape.lines[metric]);
    }
    free(folders.all.items);
}
