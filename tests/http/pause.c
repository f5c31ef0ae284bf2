/* Ingest pauses while a reader pins the log, and only then. */
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client.h"

enum {
    ROW_BYTES = 50000,
    ROWS_IN_3_MIB = 63,
};

static void queue_large_rows(void)
{
    for (int id = 0; id < ROWS_IN_3_MIB; id++)
        INSERT("customer", format("id:%d, note:'%s'", 100 + id, repeat('x', ROW_BYTES)));
}

static process *pin_log(void)
{
    process *reader = process_start("sqlite3", WORDS("-readonly", "store/store.db"));
    process_feed(reader, "BEGIN; SELECT count(*) FROM customer;\n.once pinned\nSELECT 1;\n");
    WAIT_UNTIL(access("pinned", F_OK) == 0);
    return reader;
}

static bool is_paused(void)
{
    return strcmp(string_member(store_status(), "writer"), "paused") == 0;
}

static long log_bytes(void)
{
    struct stat log;
    assert_int_equal(stat("store/store.db-wal", &log), 0);
    return log.st_size;
}

TEST(ingest_pauses_names_the_reader_and_goes_on_when_it_ends)
{
    open_shop();
    const char *brokers = start_cluster();
    process *run =
        await_server(START_RUN(brokers, LISTEN, "--max-wal-mb", "1", "--batch-messages", "1"));
    WAIT_UNTIL(messages_committed() == 2);
    process *reader = pin_log();
    queue_large_rows();
    produce_sent(brokers);
    WAIT_UNTIL(strstr(process_errors(run), "ingest is paused"));

    expect_contains(process_errors(run), "(sqlite3)");
    expect_contains(string_member(store_status(), "paused"), "(sqlite3)");
    expect_contains(IIDFINDER(EXIT_DONE, "status", "--store", "store").output, "write-ahead log");
    expect_contains(ASK(503, "/readyz").body, "write-ahead log");
    expect_number("paused", (long)metric("ingest_paused{store=\"store\"}"), 1);
    assert_true(metric("lag_seconds{store=\"store\"}") >= 1);
    assert_in_range(messages_committed(), 3, ROWS_IN_3_MIB / 2);
    assert_in_range(log_bytes(), 1 << 20, 2 << 20);
    ASK(200, "/healthz");
    ASK(200, "/v1/instances/Customer/1");
    ASK(200, "/v1/sync/Customer/1", "POST");

    process_finish(reader);
    WAIT_UNTIL(messages_committed() == 2 + ROWS_IN_3_MIB && !is_paused());
    ASK(200, "/readyz");
    assert_true(metric("lag_seconds{store=\"store\"}") == 0);
    expect_contains(expect_exit(process_stop(run, SIGTERM), EXIT_DONE).errors, "ingest goes on");
}

static process *start_paused_replay(void)
{
    queue_large_rows();
    process *writer = START_IIDFINDER("replay", ON_STORE, "--max-wal-mb", "1", "--batch-messages",
                                      "1", write_capture("large.jsonl"));
    WAIT_UNTIL(is_paused());
    return writer;
}

TEST(paused_writer_can_be_stopped_and_its_pause_ends_with_it)
{
    open_shop();
    replay();
    pin_log();
    expect_exit(process_stop(start_paused_replay(), SIGTERM), EXIT_FAILED);
    process_stop(start_paused_replay(), SIGKILL);
    expect_text(string_member(store_status(), "writer"), "none");
}

TEST(one_large_transaction_is_no_cause_to_pause)
{
    open_shop();
    replay();
    pin_log();
    INSERT("customer", format("id:3, note:'%s'", repeat('x', (size_t)ROW_BYTES * ROWS_IN_3_MIB)));
    for (int id = 4; id < 10; id++)
        INSERT("customer", format("id:%d", id));
    expect_exit(replay_with(WORDS("--max-wal-mb", "1", "--batch-messages", "1")), EXIT_DONE);
    assert_true(log_bytes() > 3 << 20);
    expect_total("instances", 9);
}
