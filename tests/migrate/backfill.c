/* A table that is added later gets what the store has already read, and nothing else is fed twice.
 */
#include "support.h"

static void add_orders(void)
{
    write_customer_staging(CUSTOMER(ORDERS_WITH("")));
    MIGRATE(EXIT_DONE, NULL);
}

/* Both tables are on the customers' topic. */
static const char *consume_shared_topic(void)
{
    const char *brokers = start_cluster();
    write_customer_staging(CUSTOMER(""));
    INSERT("customer", "id:1");
    INSERT("orders", "id:10, customer_id:1, total:1", .topic = CUSTOMERS);
    INSERT("orders", "id:11, customer_id:1, total:1", .topic = CUSTOMERS, .partition = 1);
    INSERT("customer", "id:2");
    produce_sent(brokers);
    RUN_TO_END(EXIT_DONE, brokers);
    return brokers;
}

TEST(run_back_fills_from_a_shared_topic_before_it_reads_on)
{
    const char *brokers = consume_shared_topic();
    add_orders();
    expect_contains(incomplete_history(), CUSTOMERS "[0] offsets 0 to 2");
    expect_contains(IIDFINDER(EXIT_DONE, "status", "--store", "store").output,
                    "the history of Customer.orders is incomplete");
    UPDATE("orders", "id:10, customer_id:2", .topic = CUSTOMERS);
    produce_sent(brokers);
    RUN_TO_END(EXIT_DONE, brokers);
    EXPECT_ROWS("orders", "id total", "2: 10 1", "1: 11 1");
    expect_count("customer", "changes", 2);
    expect_count("orders", "changes", 3);
    expect_whole_history();
}

TEST(other_topics_are_not_read_again)
{
    const char *brokers = start_cluster();
    write_customer_staging(CUSTOMER(""));
    INSERT("customer", "id:1");
    INSERT("orders", "id:10, customer_id:1");
    produce_sent(brokers);
    RUN_TO_END(EXIT_DONE, brokers);
    add_orders();
    expect_contains(RUN_TO_END(EXIT_DONE, brokers).errors, "read 1 message in");
    EXPECT_ROWS("orders", "id", "1: 10");
    expect_whole_history();
}

TEST(start_that_retention_has_removed_leaves_the_history_incomplete)
{
    for (int is_shared = 0; is_shared < 2; is_shared++) {
        const char *brokers = start_cluster();
        write_customer_staging(CUSTOMER(""));
        INSERT("customer", "id:1", .partition = 1);
        outrun_retention(is_shared ? "customer" : "orders", "customer_id:0,");
        INSERT("orders", "id:10, customer_id:1", .topic = is_shared ? CUSTOMERS : ORDERS);
        produce_sent(brokers);
        RUN_TO_END(EXIT_DONE, brokers);
        add_orders();
        expect_contains(RUN_TO_END(EXIT_DONE, brokers).errors, "retention had removed");
        EXPECT_ROWS("orders", "id", "1: 10");
        expect_contains(incomplete_history(), "\"orders\"");
        expect_absent(incomplete_history(), "\"customer\"");
        discard_store();
    }
}

TEST(recreated_topic_is_noticed_before_anything_is_back_filled_from_it)
{
    consume_shared_topic();
    add_orders();
    const char *brokers = start_cluster();
    for (int id = 50; id < 55; id++)
        INSERT("orders", format("id:%d, customer_id:1", id), .topic = CUSTOMERS);
    INSERT("orders", "id:11, customer_id:2", .topic = CUSTOMERS, .partition = 1);
    produce_sent(brokers);
    expect_stop_at_gap(brokers, CUSTOMERS);
}

TEST(captures_are_taken_in_order_and_a_back_fill_resumes_between_them)
{
    write_customer_staging(CUSTOMER(""));
    INSERT("customer", "id:1");
    INSERT("orders", "id:10, customer_id:1, total:1");
    DELETE("orders", "id:11", .key = "id:11");
    write_capture("a");
    TOMBSTONE("orders", "id:11");
    UPDATE("orders", "id:10, total:2");
    write_capture("b");
    UPDATE("orders", "id:10, total:3");
    INSERT("customer", "id:2");
    write_capture("c");
    REPLAY_FILES("a", "b");
    add_orders();

    expect_contains(REPLAY_FILES("c", "b").errors, ORDERS "[0] offsets 0 to 4");
    expect_total("instances", 2);
    expect_count("orders", "changes", 0);
    expect_contains(REPLAY_FILES("a", "c").errors, ORDERS "[0] offsets 2 to 4");
    EXPECT_ROWS("orders", "total", "1: 1");
    REPLAY_FILES("a", "b", "c");
    EXPECT_ROWS("orders", "total", "1: 3");
    expect_count("orders", "changes", 5);
    expect_count("customer", "changes", 2);
    expect_whole_history();
}

TEST(files_without_offsets_are_taken_in_their_first_order)
{
    write_customer_staging(CUSTOMER(""));
    write_file("a", format("%s%s", BARE_INSERT("customer", "id:1"),
                           BARE_INSERT("orders", "id:10, customer_id:1, total:1", .at = 5)));
    write_file("b", BARE_INSERT("orders", "id:10, customer_id:1, total:2", .at = 5));
    REPLAY_FILES("a");
    add_orders();
    expect_contains(REPLAY_FILES("b").errors, "files without offsets");
    expect_count("orders", "changes", 0);
    append_file("a", BARE_INSERT("customer", "id:2"));
    REPLAY_FILES("a", "b");
    REPLAY_FILES("a", "b");
    EXPECT_ROWS("orders", "total", "1: 2");
    expect_count("orders", "changes", 2);
    expect_count("customer", "changes", 2);
    expect_whole_history();
}

TEST(killed_back_fill_goes_on_where_it_was)
{
    write_customer_staging(CUSTOMER(""));
    INSERT("customer", "id:1");
    for (int id = 0; id < 300; id++)
        INSERT("orders", format("id:%d, customer_id:1", id));
    REPLAY_FILES(write_capture("a"));
    add_orders();
    process *consumer = START_IIDFINDER("replay", ON_STORE, "--batch-messages=2", "a");
    WAIT_UNTIL(messages_committed() > 301);
    process_stop(consumer, SIGKILL);
    REPLAY_FILES("a");
    expect_count("orders", "rows", 300);
    expect_count("orders", "changes", 300);
}
