/* Modes, `sync` and `get --sync`, with and without a running consumer. */
#include "cluster.h"
#include "project.h"

static void leave_both_due(void)
{
    PROJECT(.shared = COUNTER("fn"), .orders = ENRICHMENT("fn"));
    send_customers();
    REPLAY("--sync-mode=off");
}

static process *start_idle_consumer(void)
{
    process *consumer = start_consumer(WORDS("--sync-mode=off"));
    INSERT("note", "id:1, customer_id:9");
    feed(consumer);
    return consumer;
}

static void make_each_request(void)
{
    SYNC(EXIT_DONE, "1", "--mode=off");
    expect_runs("1", "fn", 0);
    SYNC(EXIT_DONE, "1");
    SYNC(EXIT_DONE, "1");
    EXPECT_ROWS("runs", "name", "1: 'fn'");
    const json_t *got = parse_json(
        IIDFINDER(EXIT_DONE, "get", "--store", "store", "--sync", "Customer", "2").output);
    expect_json(json_object_get(got, "runs"), "[{name:'fn'}]");
    IIDFINDER(EXIT_DONE, "get", "--store", "store", "--sync", "--mode=force", "Customer", "2");
    SYNC(EXIT_DONE, "--all", "--mode=force");
    SYNC(EXIT_DONE, "--all");
    SYNC(EXIT_DONE, "1", "2", "--mode=force");
    expect_runs("1", "fn", 3);
    expect_runs("2", "fn", 4);
    SYNC(EXIT_NO_INSTANCE, "9");
    IIDFINDER(EXIT_NO_INSTANCE, "get", "--store", "store", "--sync", "Customer", "9");
}

TEST(off_leaves_the_work_due_and_says_so)
{
    leave_both_due();
    expect_runs("1", "fn", 0);
    expect_json(sync_member("1"), "{state:'due', affected:['customer', 'orders']}");
    expect_number("due", integer_member(sync_totals(), "due"), 2);
    expect_contains(IIDFINDER(EXIT_DONE, "status", "--store", "store").output, "2 due for a sync");
    replay();
    EXPECT_ROWS("runs", "name", "1: 'fn'", "2: 'fn'");
}

TEST(command_does_the_work_when_no_consumer_runs)
{
    leave_both_due();
    make_each_request();
}

TEST(running_consumer_does_the_work)
{
    leave_both_due();
    process *consumer = start_idle_consumer();
    make_each_request();
    expect_exit(process_finish(consumer), EXIT_DONE);
}

TEST(socket_of_a_killed_consumer_is_no_obstacle)
{
    leave_both_due();
    process_stop(start_idle_consumer(), SIGKILL);
    SYNC(EXIT_DONE, "1");
    expect_runs("1", "fn", 1);
}

static void force_side_by_side(void)
{
    process *clients[6];
    long before = count_runs("1", "fn");
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        clients[i] = START_IIDFINDER("sync", "--store", "store", "Customer", "1", "--mode=force");
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        expect_exit(process_finish(clients[i]), EXIT_DONE);
    assert_true(count_runs("1", "fn") >= before + (long)COUNT_OF(clients));
}

TEST(requests_side_by_side_are_all_met)
{
    leave_both_due();
    force_side_by_side();
    process *consumer = start_idle_consumer();
    force_side_by_side();
    expect_exit(process_finish(consumer), EXIT_DONE);
}

TEST(sync_takes_an_edited_staging)
{
    leave_both_due();
    PROJECT(.shared = FUNCTION("enrichment", "fn", NOTE_RUN("edited")), .orders = ENRICHMENT("fn"));
    SYNC(EXIT_DONE, "--all", "--staging", "staging.xml");
    EXPECT_ROWS("runs", "name", "1: 'edited'", "2: 'edited'");
}

TEST(wrong_requests_are_refused)
{
    leave_both_due();
    SYNC(EXIT_USAGE, NULL);
    SYNC(EXIT_USAGE, "1", "--all");
    SYNC(EXIT_USAGE, "1", "--mode=always");
    expect_contains(IIDFINDER(EXIT_USAGE, "sync", "--store", "store", "Custmer", "1").errors,
                    "Customer");
    expect_runs("1", "fn", 0);
}

TEST(run_syncs_all_that_is_due_before_its_end_and_serves_requests_while_it_follows)
{
    rd_kafka_t *holder = keep_client(kafka_mock_new());
    const char *brokers = kafka_mock_address(holder);
    PROJECT(.shared = COUNTER("fn"), .customer = ENRICHMENT("fn"));
    for (int id = 0; id < 2000; id++)
        INSERT("customer", format("id:%d", id));
    produce_sent(brokers);
    RUN_TO_END(EXIT_DONE, brokers);
    expect_text(query("SELECT count(*), count(DISTINCT _iid) FROM runs"), "2000|2000");

    process *consumer = START_RUN(brokers, "--quiet");
    UPDATE("customer", "id:1, kind:'business'");
    produce_sent(brokers);
    WAIT_UNTIL(count_runs("1", "fn") == 2);
    SYNC(EXIT_DONE, "1", "--mode=force");
    expect_runs("1", "fn", 3);
    expect_exit(process_stop(consumer, SIGTERM), EXIT_DONE);
}
