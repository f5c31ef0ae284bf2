/* A failure costs one instance its sync, and a kill costs nothing. */
#include "project.h"

/* Writes twice, and runs `sql` between, with a row in `bad` if the order's total is 5. */
static void open_failing(const char *attributes, const char *sql)
{
    PROJECT(.shared = format(
                "<global name='SEEN' scope='instance' value='0'/>" FUNCTION(
                    "enrichment", "fn",
                    NOTE_RUN("before") "SELECT set_global('SEEN', 1); %s;" NOTE_RUN("after"))
                    FUNCTION(
                        "event", "fnFailed",
                        "DELETE FROM problem; INSERT INTO problem (a, b) VALUES (:event, :error)"),
                sql),
            .lu = attributes, .orders = ENRICHMENT("fn"),
            .rest = "<event on='failed' function='fnFailed'/>" LOCAL("problem", "", "")
                LOCAL("bad", "key='id'", POPULATION("", "SELECT id FROM orders WHERE total = 5")));
    INSERT("orders", "id:5, customer_id:0, total:1");
    INSERT("customer", "id:0");
    replay_customers();
}

/* Instance 1 is synced between 0 and 2, in the same transaction. */
static void expect_only_one_failed(const char *reason)
{
    expect_state("1", "failed", reason);
    EXPECT_ROWS("runs", "name", "0: 'before'", "0: 'after'", "2: 'before'", "2: 'after'");
    EXPECT_ROWS("orders", "id", "0: 5", "1: 10", "2: 20");
    EXPECT_ROWS("problem", "a", "1: 'failed'");
    expect_contains(query("SELECT b FROM problem"), reason);
    expect_text(query("SELECT count(*) FROM bad"), "0");
    expect_text(run_query(EXIT_DONE, "1", "SELECT global('SEEN') AS seen").output,
                "{\"seen\":0}\n");
    expect_number("failed", integer_member(sync_totals(), "failed"), 1);
}

#define MALFORMED "SELECT json('{' || id) FROM bad"

TEST(error_rolls_back_one_instance_and_its_next_change_tries_again)
{
    open_failing("", MALFORMED);
    expect_only_one_failed("fn: malformed JSON");
    expect_contains(SYNC(EXIT_FAILED, "1").errors, "malformed JSON");
    SYNC(EXIT_FAILED, "--all");
    process *consumer = start_consumer(NULL);
    UPDATE("orders", "id:10, total:6");
    feed(consumer);
    expect_exit(process_finish(consumer), EXIT_DONE);
    expect_state("1", "current", NULL);
    expect_run_order("1", "before after");
}

TEST(insert_or_rollback_loses_nothing_else)
{
    open_failing("", "INSERT OR ROLLBACK INTO bad SELECT * FROM bad");
    expect_only_one_failed("UNIQUE");
}

TEST(write_that_times_out_loses_nothing_else)
{
    open_failing("timeout='1s'",
                 ENDLESS "INSERT INTO runs SELECT 'never' FROM bad CROSS JOIN n WHERE i < 0");
    expect_only_one_failed("fn: it ran past the timeout");
}

TEST(timeout_is_tried_again_at_a_start_but_not_at_a_change)
{
    PROJECT(.shared = FUNCTION("enrichment", "fn",
                               "SELECT log('orders:', count(*)) FROM orders;" ENDLESS
                               "SELECT max(i) FROM n"),
            .lu = "timeout='20ms'", .orders = ENRICHMENT("fn"));
    process *consumer = start_consumer(NULL);
    INSERT("customer", "id:1");
    feed(consumer);
    /* Until the next retry is many minutes off. */
    for (int i = 0; i < 10; i++)
        SYNC(EXIT_FAILED, "1");
    INSERT("orders", "id:10, customer_id:1");
    feed(consumer);
    expect_number("attempts", count_occurrences(process_finish(consumer).errors, "orders: 1"), 0);
    expect_state("1", "failed", "timeout");
    expect_contains(REPLAY(NULL).errors, "orders: 1");
}

TEST(local_tables_over_the_size_limit_fail_one_instance)
{
    open_failing("timeout='1m'",
                 "INSERT INTO runs SELECT zeroblob(100000000) FROM bad, (VALUES (1), (2), (3))");
    expect_only_one_failed("size limit");
}

TEST(subquery_that_would_use_up_the_memory_fails_one_instance)
{
    /* It ends by itself at about 2 GB, should nothing stop it. */
    open_failing(
        "timeout='1m'",
        ENDLESS ", big AS MATERIALIZED (SELECT zeroblob(100000) AS b"
                " FROM n LIMIT (SELECT count(*) * 20000 FROM bad)) SELECT max(length(b)) FROM big");
    expect_only_one_failed("memory");
}

TEST(retries_back_off)
{
    open_failing("", MALFORMED);
    long first = integer_member(sync_member("1"), "retry_at_ms");
    for (int i = 0; i < 10; i++)
        SYNC(EXIT_FAILED, "1");
    assert_true(integer_member(sync_member("1"), "retry_at_ms") - first > 1000000);
}

TEST(failure_is_retried_with_no_message_and_what_its_event_wrote_counts_as_a_change)
{
    PROJECT(.shared =
                FUNCTION("enrichment", "fn",
                         "SELECT json('{' || id) FROM orders WHERE total = 6 AND NOT EXISTS "
                         "(SELECT 1 FROM runs)") FUNCTION("event", "fnFailed", NOTE_RUN("failed")),
            .orders = ENRICHMENT("fn"),
            .rest = "<event on='failed' function='fnFailed'/>" LOCAL(
                "failures", "", POPULATION("", "SELECT count(*) AS a FROM runs")));
    replay_customers();
    process *consumer = start_consumer(NULL);
    UPDATE("orders", "id:10, total:6");
    feed(consumer);
    WAIT_UNTIL(has_state("1", "current"));
    EXPECT_ROWS("failures", "a", "1: 1", "2: 0");
}

TEST(failing_succeeded_event_fails_the_sync_and_a_failing_failed_event_keeps_nothing)
{
    PROJECT(.shared =
                COUNTER("fn") FUNCTION("event", "fnBroken", NOTE_RUN("event") "SELECT json('{')"),
            .orders = ENRICHMENT("fn"),
            .rest = "<event on='succeeded' function='fnBroken'/><event on='failed' "
                    "function='fnBroken'/>");
    expect_contains(replay_customers().errors, "so did its event");
    expect_state("1", "failed", "fnBroken");
    expect_run_order("1", "");
}

static void write_totals_and_history(void)
{
    PROJECT(.shared =
                FUNCTION("trigger", "fnHistory",
                         "INSERT INTO runs VALUES (:operation || coalesce(new('total'), ''))"),
            .orders = "<trigger function='fnHistory'/>",
            .rest =
                LOCAL("sums", "",
                      POPULATION("", "SELECT count(*) AS a, decimal_sum(total) AS b FROM orders")));
}

static outcome replay_killed_at(int sync, const char *const *command)
{
    lines arguments = lines_of(WORDS("ASAN_OPTIONS=exitcode=99:verify_asan_link_order=0",
                                     "LD_PRELOAD=" SYNC_PROBE_LIBRARY));
    lines_add(&arguments, format("KILL_AT_SYNC=%d", sync));
    for (; *command; command++)
        lines_add(&arguments, *command);
    return process_finish(process_start("env", arguments.items));
}

TEST(kill_at_any_commit_gives_the_result_of_an_unbroken_run)
{
    write_totals_and_history();
    send_customers();
    for (int i = 0; i < 8; i++)
        UPDATE("orders", format("id:%d, customer_id:%d, total:%d.1", 10 + i % 3, 1 + i % 2, i));
    const char *const *command = WORDS(IIDFINDER_PROGRAM, "replay", ON_STORE, "--batch-messages=1",
                                       write_capture("capture.jsonl"));
    expect_exit(replay_killed_at(0, command), EXIT_DONE);
    lines unbroken = dump_lines();
    discard_store();
    int sync = 1;
    for (; replay_killed_at(sync, command).status == EXIT_BY_SIGNAL + SIGKILL; sync++) {
        expect_exit(replay_killed_at(0, command), EXIT_DONE);
        expect_same_lines(format("after a kill at %d", sync), dump_lines(), unbroken);
        discard_store();
    }
    assert_true(sync > 10);
}

TEST(kills_amid_a_backlog_of_syncs_run_each_exactly_once)
{
    enum {
        INSTANCES = 300
    };
    PROJECT(.shared =
                FUNCTION("enrichment", "fn",
                         NOTE_RUN("fn") ENDLESS "SELECT max(i) FROM (SELECT i FROM n LIMIT 10000)"),
            .customer = ENRICHMENT("fn"));
    for (int id = 0; id < INSTANCES; id++)
        INSERT("customer", format("id:%d", id));
    REPLAY("--sync-mode=off");
    for (long due = INSTANCES; due > 0; due = integer_member(sync_totals(), "due")) {
        process *consumer = start_consumer(NULL);
        WAIT_UNTIL(integer_member(sync_totals(), "due") <= (due > 50 ? due - 50 : 0));
        expect_exit(process_stop(consumer, SIGKILL), EXIT_BY_SIGNAL + SIGKILL);
    }
    expect_text(query("SELECT count(*), count(DISTINCT _iid) FROM runs"),
                format("%d|%d", INSTANCES, INSTANCES));
}

TEST(default_timeout_is_finite)
{
    PROJECT(.shared = FUNCTION("enrichment", "fn", ENDLESS "SELECT max(i) FROM n"),
            .orders = ENRICHMENT("fn"));
    INSERT("customer", "id:1");
    replay();
    expect_state("1", "failed", "timeout");
}
