/* `sweep`: what a re-snapshot did not send goes, and nothing else does, and not too soon. */
#include <time.h>

#include "source_shop.h"
#include "support.h"

#define SWEEP(status, ...) IIDFINDER(status, "sweep", "--store", "store", __VA_ARGS__)
#define SWEEP_REPLAYED(status) SWEEP(status, "customer", "--all-replayed", "--force")

/* The messages' time that is a little after now. */
static long soon(void)
{
    return (long)time(NULL) - 1700000000 + 100;
}

static void send_snapshot(const char *table, int id, int partition, const char *mark, long second)
{
    record message = encode_change((change){.op = 'r',
                                            .table = table,
                                            .after = format("id:%d, customer_id:1", id),
                                            .at = 500,
                                            .second = second,
                                            .partition = partition});
    const char *at = strstr(message.value, "\"true\"");
    message.value = format("%.*s\"%s%s", (int)(at - message.value), message.value, mark, at + 5);
    send_record(message);
}

/* Odd ones are in partition 1. */
static void send_six_customers(void)
{
    write_customer_staging(CUSTOMER(ORDERS_WITH("")));
    for (int id = 1; id <= 6; id++)
        INSERT("customer", format("id:%d", id), .partition = id % 2);
}

TEST(gap_is_mended_by_a_snapshot_and_a_sweep_while_the_consumer_runs)
{
    const char *brokers = start_cluster();
    send_six_customers();
    INSERT("orders", "id:10, customer_id:2");
    produce_sent(brokers);
    RUN_TO_END(EXIT_DONE, brokers);
    DELETE("customer", "id:2");
    outrun_retention("customer", "");
    produce_sent(brokers);
    expect_contains(RUN_TO_END(EXIT_FAILED, brokers).errors, "iidfinder sweep");
    RUN_TO_END(EXIT_DONE, brokers, "--accept-gap");
    expect_contains(SWEEP(EXIT_FAILED, "--brokers", brokers).errors, "no snapshot");

    send_snapshot("customer", 4, 0, "first", soon());
    produce_sent(brokers);
    RUN_TO_END(EXIT_DONE, brokers);
    expect_contains(SWEEP(EXIT_FAILED, "--brokers", brokers).errors, "last row");
    send_snapshot("customer", 6, 0, "last_in_data_collection", soon());
    produce_sent(brokers);
    RUN_TO_END(EXIT_DONE, brokers);
    for (int id = 1; id <= 5; id += 2)
        send_snapshot("customer", id, 1, "true", soon());
    produce_sent(brokers);
    expect_contains(SWEEP(EXIT_FAILED, "--brokers", brokers).errors,
                    CUSTOMERS "[1] has not been read");
    expect_contains(SWEEP(EXIT_USAGE, NULL).errors, "--brokers");

    long messages = messages_committed();
    process *consumer = START_RUN(brokers, "--group=followers");
    WAIT_UNTIL(messages_committed() == messages + 3);
    expect_contains(SWEEP(EXIT_DONE, "--brokers", brokers, "--dry-run").output, "2 of 7 rows");
    expect_total("instances", 7);
    SWEEP(EXIT_DONE, "--brokers", brokers);
    EXPECT_ROWS("customer", "id", "1: 1", "3: 3", "4: 4", "5: 5", "6: 6");
    expect_count("orders", "orphans", 1);
    expect_whole_history();
    expect_exit(process_stop(consumer, SIGTERM), EXIT_DONE);
}

TEST(backlog_that_is_read_with_the_snapshot_is_told_from_what_follows_it)
{
    send_six_customers();
    UPDATE("customer", "id:3", .partition = 1, .at = 600, .second = 600);
    send_snapshot("customer", 3, 1, "first", 500); /* stale */
    send_snapshot("customer", 4, 0, "true", 500);
    send_snapshot("orders", 10, 0, "last", 500);
    INSERT("customer", "id:8", .at = 490, .second = 490); /* by a transaction that was open */
    INSERT("customer", "id:9", .partition = 2, .at = 510, .second = 499);
    lines sent = take_sent();
    write_file("a", format("%s\n", sent.items[--sent.count]));
    write_file("b", join(sent, "\n"));
    REPLAY_FILES("a", "b");
    expect_count("customer", "stale", 1);
    SWEEP_REPLAYED(EXIT_DONE);
    EXPECT_ROWS("customer", "id", "3: 3", "4: 4", "8: 8", "9: 9");
}

TEST(swept_rows_do_not_come_back_when_the_topic_is_read_again)
{
    send_six_customers();
    send_snapshot("customer", 4, 0, "last", 500);
    REPLAY_FILES(write_capture("a"));
    expect_contains(SWEEP(EXIT_FAILED, "customer", "--all-replayed").errors, "more than half");
    SWEEP_REPLAYED(EXIT_DONE);
    outcome refusal =
        IIDFINDER(EXIT_FAILED, "offsets", "reset", "--store=store", "--to=0", CUSTOMERS);
    expect_contains(refusal.errors, "before offset 3");
    IIDFINDER(EXIT_DONE, "offsets", "reset", "--store=store", "--to=earliest", CUSTOMERS);
    REPLAY_FILES("a");
    write_customer_staging(CUSTOMER("<column name='id' type='text'/>" ORDERS_WITH("")));
    MIGRATE(EXIT_DONE, NULL);
    REPLAY_FILES("a");
    EXPECT_ROWS("customer", "id", "4: '4'");
    expect_total("messages", 9);
}

TEST(snapshot_that_a_gap_may_have_cut_is_not_believed)
{
    send_six_customers();
    replay();
    send_snapshot("customer", 2, 0, "first", 500);
    take_sent();
    IIDFINDER(EXIT_DONE, "offsets", "reset", "--store=store", "--to=4", "--accept-gap",
              (CUSTOMERS ":0"));
    send_snapshot("customer", 4, 0, "last", 500);
    replay();
    expect_contains(SWEEP_REPLAYED(EXIT_FAILED).errors, "since this gap");
    expect_total("instances", 6);
}

TEST(snapshot_whose_rows_each_have_a_position_is_not_believed_and_costs_no_commits)
{
    write_customer_staging(CUSTOMER(""));
    for (int id = 1; id <= 50; id++)
        SNAPSHOT("customer", format("id:%d", id), .second = 500);
    send_snapshot("customer", 51, 0, "last", 500);
    replay();
    assert_in_range(integer_member(store_status(), "commit"), 1, 20);
    SWEEP_REPLAYED(EXIT_FAILED);
}

TEST(snapshot_row_that_is_a_dead_letter_holds_the_sweep_back)
{
    send_six_customers();
    SEND_RECORD(CUSTOMERS, .value = "{\"op\":\"r\",\"after\":{\"id\":2");
    send_snapshot("customer", 4, 0, "last", 500);
    replay_with_dead_letters(1);
    expect_contains(SWEEP_REPLAYED(EXIT_FAILED).errors, "dead letter 1");
}

TEST(incremental_snapshot_takes_the_word_of_the_operator_and_its_stale_rows_count)
{
    send_six_customers();
    UPDATE("customer", "id:3", .partition = 1, .at = 600, .second = 600);
    replay();
    const char *since = format("--since=%ld", integer_member(store_status(), "commit"));
    expect_contains(SWEEP(EXIT_USAGE, "customer", "--all-replayed", since).errors,
                    "no commit after");
    for (int id = 1; id <= 4; id++)
        send_snapshot("customer", id, id % 2, "incremental", 500);
    replay();
    expect_contains(SWEEP_REPLAYED(EXIT_FAILED).errors, "--since");
    SWEEP(EXIT_DONE, "customer", "--all-replayed", since);
    EXPECT_ROWS("customer", "id", "1: 1", "2: 2", "3: 3", "4: 4");
}

TEST(load_serves_as_the_snapshot_only_if_it_overwrites)
{
    open_source_shop();
    PROJECT(.lu = "sourceAvailable='false'");
    INSERT("orders", "id:10, customer_id:1, total:1");
    INSERT("orders", "id:99, customer_id:1, total:1");
    replay();
    IIDFINDER(EXIT_DONE, "load", ON_STORE, WITH_SOURCE);
    SWEEP(EXIT_FAILED, "orders");
    IIDFINDER(EXIT_DONE, "load", ON_STORE, WITH_SOURCE, "--overwrite");
    INSERT("orders", "id:98, customer_id:1, total:1");
    replay();
    expect_contains(SWEEP(EXIT_DONE, "orders").output, "1 of 5 rows not in the load");
    EXPECT_ROWS("orders", "id total", "1: 10 5", "1: 11 6", "2: 20 7", "1: 98 1");
}
