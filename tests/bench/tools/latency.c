/*
 * Measures the time from producing a change to reading it through the store's views.
 *
 * It sends a stream's live changes at a steady rate, and among them probes: new rows of each table
 * in turn, in instances that the stream never touches, so that nothing can hide one once it is
 * there. A probe's time runs from when it was due, so a stall of this program cannot flatter it.
 */
#include "argument.h"
#include "message.h"
#include "producer.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

#define SECOND_US INT64_C(1000000)
#define FIRST_PROBE_ID INT64_C(1000000000)

enum {
    TICK_US = 1000,
    TICKS_PER_PROBE = 2,
    PROBES_PER_SECOND = SECOND_US / TICK_US / TICKS_PER_PROBE,
    POLL_US = 500,
    /* Left out of the figures: connecting, and the broker's compiler. */
    WARM_UP_SECONDS = 5,
    LOST_AFTER_SECONDS = 60
};

/* Probe N is a row of table N % TABLE_COUNT; all its keys and links, and its IID, are one id. */
struct probes {
    int64_t count, start_us;
    int64_t *latencies_us;
    sqlite3_stmt *lookups[TABLE_COUNT];
};

static int64_t now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND_US + now.tv_nsec / 1000;
}

static void sleep_until(int64_t time_us)
{
    struct timespec until = {time_us / SECOND_US, time_us % SECOND_US * 1000};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}

static int64_t probe_id(int64_t probe)
{
    return FIRST_PROBE_ID + probe / TABLE_COUNT;
}

static int64_t probe_due_us(const struct probes *probes, int64_t probe)
{
    return probes->start_us + probe * TICKS_PER_PROBE * TICK_US;
}

static void send_probe(struct producer *producer, int64_t probe, int64_t sequence)
{
    /* The id goes between the pieces. */
    static const char *const pieces[TABLE_COUNT][3] = {
        {"{\"id\":", ",\"name\":\"probe\",\"email\":\"probe",
         "@example.com\",\"tier\":1,\"updated_at\":0}"},
        {"{\"id\":", ",\"customer_id\":", ",\"street\":\"probe\",\"city\":\"probe\"}"},
        {"{\"id\":", ",\"customer_id\":", ",\"status\":\"new\",\"cents\":100,\"updated_at\":0}"},
        {"{\"order_id\":", ",\"line_no\":1,\"sku\":\"SKU-", "\",\"qty\":1,\"cents\":100}"},
        {"{\"id\":", ",\"order_id\":", ",\"method\":\"card\",\"cents\":100,\"settled\":0}"},
    };
    enum table table = probe % TABLE_COUNT;
    struct text row = {0};
    for (int i = 0; i < 3; i++) {
        if (i)
            text_add_number(&row, probe_id(probe));
        text_add(&row, pieces[table][i]);
    }
    struct text message;
    message_build(&message, sequence, table, 'c', NULL, &row);
    producer_send(producer, message.bytes);
}

static bool visible(const struct probes *probes, int64_t probe)
{
    sqlite3_stmt *lookup = probes->lookups[probe % TABLE_COUNT];
    char iid[24];
    snprintf(iid, sizeof iid, "%" PRId64, probe_id(probe));
    sqlite3_bind_text(lookup, 1, iid, -1, SQLITE_TRANSIENT);
    int result = sqlite3_step(lookup);
    if (result != SQLITE_ROW && result != SQLITE_DONE)
        errx(1, "cannot read the store: %s", sqlite3_errmsg(sqlite3_db_handle(lookup)));
    sqlite3_reset(lookup);
    return result == SQLITE_ROW;
}

/* Asks only for each table's oldest missing probe, which can overstate a time but not hide one. */
static void *watch(void *context)
{
    struct probes *probes = context;
    int64_t oldest[TABLE_COUNT];
    for (int table = 0; table < TABLE_COUNT; table++)
        oldest[table] = table;
    for (int64_t seen = 0; seen < probes->count; sleep_until(now_us() + POLL_US)) {
        for (int table = 0; table < TABLE_COUNT; table++) {
            for (int64_t *probe = &oldest[table]; *probe < probes->count; *probe += TABLE_COUNT) {
                int64_t due_us = probe_due_us(probes, *probe);
                if (now_us() - due_us > LOST_AFTER_SECONDS * SECOND_US)
                    errx(1, "a row of %s was not visible after %d s", table_names[table],
                         LOST_AFTER_SECONDS);
                if (now_us() < due_us || !visible(probes, *probe))
                    break;
                probes->latencies_us[*probe] = now_us() - due_us;
                seen++;
            }
        }
    }
    return NULL;
}

static sqlite3 *open_store(const char *path, struct probes *probes)
{
    sqlite3 *store = NULL;
    if (sqlite3_open_v2(path, &store, SQLITE_OPEN_READONLY, NULL) != SQLITE_OK)
        errx(1, "cannot open %s: %s", path, sqlite3_errmsg(store));
    sqlite3_busy_timeout(store, LOST_AFTER_SECONDS * 1000);
    for (int table = 0; table < TABLE_COUNT; table++) {
        char query[80];
        snprintf(query, sizeof query, "SELECT * FROM %s WHERE _iid = ?", table_names[table]);
        if (sqlite3_prepare_v2(store, query, -1, &probes->lookups[table], NULL) != SQLITE_OK)
            errx(1, "cannot read %s: %s", path, sqlite3_errmsg(store));
    }
    return store;
}

static FILE *open_stream(const char *path, int64_t skip)
{
    FILE *stream = fopen(path, "r");
    if (!stream)
        err(1, "cannot read %s", path);
    struct text line;
    for (int64_t i = 0; i < skip; i++)
        if (!fgets(line.bytes, sizeof line.bytes, stream))
            errx(1, "%s has too few messages", path);
    return stream;
}

static int compare_times(const void *left, const void *right)
{
    int64_t difference = *(const int64_t *)left - *(const int64_t *)right;
    return (difference > 0) - (difference < 0);
}

static void print_figures(const struct probes *probes)
{
    int64_t warm_up = (int64_t)WARM_UP_SECONDS * PROBES_PER_SECOND;
    int64_t *times_us = probes->latencies_us + warm_up;
    int64_t count = probes->count - warm_up;
    qsort(times_us, (size_t)count, sizeof *times_us, compare_times);
    printf("{\"probes\": %" PRId64 ", \"p50_us\": %" PRId64 ", \"p99_us\": %" PRId64
           ", \"max_us\": %" PRId64 "}\n",
           count, times_us[count / 2], times_us[count * 99 / 100], times_us[count - 1]);
}

int main(int count, char **arguments)
{
    if (count != 7)
        errx(2, "usage: bench_latency BROKERS STORE_DB FILE SKIP MESSAGES_PER_SECOND SECONDS");
    int64_t skip = argument_number(arguments[4], 0);
    int64_t rate = argument_number(arguments[5], 1);
    int64_t seconds = argument_number(arguments[6], WARM_UP_SECONDS + 1);

    struct probes probes = {.count = seconds * PROBES_PER_SECOND};
    probes.latencies_us = calloc((size_t)probes.count, sizeof *probes.latencies_us);
    if (!probes.latencies_us)
        err(1, "cannot hold the probes");
    sqlite3 *store = open_store(arguments[2], &probes);
    FILE *stream = open_stream(arguments[3], skip);
    /* The shortest linger that still batches; its wait counts in the figures. */
    struct producer *producer = producer_new(arguments[1], "1");

    probes.start_us = now_us();
    pthread_t watcher;
    if (pthread_create(&watcher, NULL, watch, &probes) != 0)
        errx(1, "cannot start a thread");
    int64_t sent = 0;
    for (int64_t tick = 0; tick < probes.count * TICKS_PER_PROBE; tick++) {
        sleep_until(probes.start_us + tick * TICK_US);
        for (; sent < (tick + 1) * TICK_US * rate / SECOND_US; sent++)
            producer_send_line(producer, stream);
        if (tick % TICKS_PER_PROBE == 0)
            send_probe(producer, tick / TICKS_PER_PROBE, skip + sent);
    }
    producer_finish(producer);
    pthread_join(watcher, NULL);
    print_figures(&probes);

    for (int table = 0; table < TABLE_COUNT; table++)
        sqlite3_finalize(probes.lookups[table]);
    sqlite3_close(store);
    fclose(stream);
    free(probes.latencies_us);
    return 0;
}
