/* `offsets show` and `offsets reset`. */
#include <unistd.h>

#include "support.h"

#define RESET(status, ...) IIDFINDER(status, "offsets", "reset", "--store", "store", __VA_ARGS__)
#define SHOW(...) IIDFINDER(EXIT_DONE, "offsets", "show", "--store", "store", __VA_ARGS__).output

static void send_history(void)
{
    write_customer_staging(CUSTOMER(ORDERS_WITH("")));
    INSERT("customer", "id:1");
    INSERT("orders", "id:10, customer_id:1, total:1, note:'large'");
    UPDATE("orders", "id:11, customer_id:1, total:2", .before = "id:10");
    INSERT("orders", "id:12, customer_id:1, total:4");
    DELETE("orders", "id:12");
}

static void reuse_the_old_key(void)
{
    INSERT("orders", "id:10, customer_id:1, total:3, note:'other'", .partition = 1);
}

static void expect_rows_of_history(void)
{
    EXPECT_ROWS("orders", "id total note", "1: 11 2 'large'", "1: 10 3 'other'");
}

static const char *consume_history(void)
{
    const char *brokers = start_cluster();
    send_history();
    produce_sent(brokers);
    RUN_TO_END(EXIT_DONE, brokers);
    reuse_the_old_key();
    produce_sent(brokers);
    RUN_TO_END(EXIT_DONE, brokers);
    return brokers;
}

TEST(running_consumer_reads_a_partition_again_and_no_row_changes)
{
    const char *brokers = consume_history();
    process *consumer = START_RUN(brokers, "--group=followers");
    WAIT_UNTIL(access("store/control", F_OK) == 0);
    long messages = 6;
    for (int offset = 3; offset >= 0; offset--) {
        const char *plan =
            RESET(EXIT_DONE, "--brokers", brokers, format("--to=%d", offset), (ORDERS ":0")).output;
        expect_text(plan,
                    format(ORDERS "[0]: read offsets %d to 3 again for Customer.orders\n", offset));
        messages += 4 - offset;
        WAIT_UNTIL(messages_committed() == messages);
        expect_rows_of_history();
    }
    expect_exit(process_stop(consumer, SIGTERM), EXIT_DONE);
    expect_whole_history();
    expect_count("customer", "changes", 1);
}

TEST(skip_needs_the_flag_and_marks_the_history)
{
    const char *brokers = consume_history();
    INSERT("orders", "id:13, customer_id:1");
    INSERT("orders", "id:14, customer_id:1");
    produce_sent(brokers);
    expect_contains(RESET(EXIT_USAGE, "--brokers", brokers, "--to=latest", ORDERS).errors,
                    "--accept-gap");
    expect_text(RESET(EXIT_DONE, "--brokers", brokers, "--to=latest", ORDERS, "--dry-run").output,
                ORDERS "[0]: skip offsets 4 to 5\n");
    expect_whole_history();
    expect_contains(
        RESET(EXIT_DONE, "--brokers", brokers, "--to=5", (ORDERS ":0"), "--accept-gap").errors,
        "iidfinder sweep");
    RUN_TO_END(EXIT_DONE, brokers);
    EXPECT_ROWS("orders", "id", "1: 10", "1: 11", "1: 14");
    expect_json(parse_json(incomplete_history()), "[{lu:'Customer', table:'orders', lost:'" ORDERS
                                                  "[0]: offsets 4 to 4 were skipped'}]");
    expect_contains(SHOW(NULL), ORDERS "[0]: next offset 6, lag 0, with 1 hole");
    expect_contains(SHOW("--json"), "\"applied\":[[0,3],[5,5]]");
}

TEST(running_consumer_can_be_moved_past_what_has_yet_to_come)
{
    const char *brokers = consume_history();
    process *consumer = START_IIDFINDER("replay", ON_STORE, "-");
    WAIT_UNTIL(access("store/control", F_OK) == 0);
    RESET(EXIT_DONE, "--to=5", (ORDERS ":0"), "--accept-gap");
    expect_exit(process_finish(consumer), EXIT_DONE);
    INSERT("orders", "id:13, customer_id:1");
    INSERT("orders", "id:14, customer_id:1");
    produce_sent(brokers);
    RUN_TO_END(EXIT_DONE, brokers);
    EXPECT_ROWS("orders", "id", "1: 10", "1: 11", "1: 14");
}

TEST(wrong_places_are_refused)
{
    const char *brokers = consume_history();
    expect_contains(RESET(EXIT_USAGE, "--brokers", brokers, "--to=9", ORDERS).errors,
                    "from 0 to 4");
    expect_contains(RESET(EXIT_USAGE, "--to=0", (ORDERS ":7")).errors, (ORDERS ":7"));
    expect_contains(RESET(EXIT_USAGE, "--to=0", (ORDERS ":x")).errors, "TOPIC:PARTITION");
    expect_contains(RESET(EXIT_USAGE, "--to=0", "--table=ordres").errors, "orders");
    expect_contains(RESET(EXIT_USAGE, "--to=yesterday", ORDERS).errors, "earliest");
    expect_contains(RESET(EXIT_USAGE, "--to=2026-03-01", ORDERS).errors, "--brokers");
    expect_contains(RESET(EXIT_USAGE, ORDERS).errors, "--to");
    expect_whole_history();
}

TEST(capture_is_replayed_again_after_a_reset)
{
    send_history();
    reuse_the_old_key();
    REPLAY_FILES(write_capture("a"));
    RESET(EXIT_DONE, "--table=orders", "--to=earliest");
    expect_contains(SHOW(NULL), "back-filling Customer.orders from offset 0");
    REPLAY_FILES("a");
    expect_rows_of_history();
    expect_count("orders", "changes", 10);
    expect_whole_history();
}

TEST(messages_without_positions_are_read_again_only_from_the_start)
{
    write_customer_staging(CUSTOMER(""));
    INSERT("customer", "id:1", .position = "lsn:null");
    UPDATE("customer", "id:2", .before = "id:1", .position = "lsn:null");
    REPLAY_FILES(write_capture("a"));
    expect_contains(RESET(EXIT_FAILED, "--to=1", CUSTOMERS).errors, "--to earliest");
    RESET(EXIT_DONE, "--to=earliest", CUSTOMERS);
    REPLAY_FILES("a");
    EXPECT_ROWS("customer", "id", "2: 2");
}

TEST(back_fill_whose_captures_are_gone_can_be_given_up)
{
    write_customer_staging(CUSTOMER(""));
    INSERT("customer", "id:1");
    INSERT("orders", "id:10, customer_id:1");
    write_file("bare", BARE_INSERT("orders", "id:11, customer_id:1"));
    REPLAY_FILES(write_capture("a"), "bare");
    write_customer_staging(CUSTOMER(ORDERS_WITH("")));
    MIGRATE(EXIT_DONE, NULL);
    RESET(EXIT_DONE, "--table=orders", "--to=latest", "--accept-gap");
    INSERT("orders", "id:12, customer_id:1");
    write_file("newer", BARE_INSERT("orders", "id:13, customer_id:1"));
    REPLAY_FILES(write_capture("b"), "newer");
    EXPECT_ROWS("orders", "id", "1: 12", "1: 13");
    expect_contains(incomplete_history(), "lost");
    expect_absent(incomplete_history(), "awaited");
}
