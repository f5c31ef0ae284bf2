/* `run` against the Apache Kafka that scripts/kafka has started in IIDFINDER_TEST_KAFKA. Each
 * test has a schema, and so topics, of its own. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "broker.h"
#include "shared_data.h"

enum {
    KILLS = 20,
    MAX_KILL_ATTEMPTS = 100,
    BACKLOG = 3000,
    PARTITIONS = 3,
};

static void produce_customers(const char *brokers, const char *schema, int first, int last)
{
    for (int id = first; id <= last; id++)
        INSERT("customer", format("id:%d", id), .schema = schema);
    produce_sent(brokers);
}

/* Leaves a store that has consumed customers 1 and 2, and returns their topic. */
static const char *consume_two_customers(const char *brokers, const char *schema)
{
    const char *topic = create_topic(brokers, schema, "customer", 1);
    write_customer_staging(
        format("<table name='customer' source='%s.customer' key='id'/>", schema));
    produce_customers(brokers, schema, 1, 2);
    RUN_TO_END(EXIT_DONE, brokers, "--group", schema);
    return topic;
}

TEST(recreated_topic_grown_past_the_stored_offset_is_noticed)
{
    const char *brokers = broker_address(), *topic = consume_two_customers(brokers, "recreated");
    kafka_script("topics", WORDS("--delete", "--topic", topic));
    create_topic(brokers, "recreated", "customer", 1);
    produce_customers(brokers, "recreated", 3, 6);
    expect_stop_at_gap(brokers, topic);
    RUN_TO_END(EXIT_DONE, brokers, "--accept-gap");
    expect_total("instances", 6);
}

static void delete_records_before(const char *topic, int offset)
{
    write_file("offsets.json",
               strict_json(format("{version:1, partitions:[{topic:'%s', partition:0, offset:%d}]}",
                                  topic, offset)));
    kafka_script("delete-records", WORDS("--offset-json-file", "offsets.json"));
}

TEST(retention_is_a_gap_only_once_it_passes_the_stored_offset)
{
    const char *brokers = broker_address(), *topic = consume_two_customers(brokers, "retention");
    produce_customers(brokers, "retention", 3, 3);
    delete_records_before(topic, 2);
    RUN_TO_END(EXIT_DONE, brokers);

    produce_customers(brokers, "retention", 4, 5);
    delete_records_before(topic, 4);
    expect_stop_at_gap(brokers, topic);
    RUN_TO_END(EXIT_DONE, brokers, "--accept-gap");
    EXPECT_ROWS("customer", "id", "1: 1", "2: 2", "3: 3", "5: 5");
}

TEST(kafkas_own_tool_shows_the_groups_lag)
{
    const char *brokers = broker_address(), *topic = consume_two_customers(brokers, "lagging");
    produce_customers(brokers, "lagging", 3, 5);
    const char *report = kafka_script("groups", WORDS("--describe", "--group", "lagging"));
    /* Partition, committed offset, end offset, lag. */
    expect_contains(join(split(report, " \n"), " "), format("%s 0 2 5 3 ", topic));
}

TEST(running_consumer_outlasts_a_restart_and_finds_a_new_topic)
{
    const char *brokers = broker_address();
    create_topic(brokers, "restarted", "customer", 1);
    write_customer_staging("<table name='customer' source='restarted.customer' key='id'>"
                           "<table name='orders' source='restarted.orders' key='id'>"
                           "<link column='customer_id' parent='id'/></table></table>");
    produce_customers(brokers, "restarted", 1, 1);
    process *consumer = START_RUN(brokers, "--group", "restarted");
    WAIT_UNTIL(messages_committed() == 1);

    kafka_script("stop", NULL);
    expect_text(broker_address(), brokers);
    create_topic(brokers, "restarted", "orders", 1);
    INSERT("orders", "id:10, customer_id:2", .schema = "restarted");
    produce_customers(brokers, "restarted", 2, 2);
    WAIT_UNTIL(process_has_ended(consumer) || messages_committed() == 3);
    expect_exit(process_stop(consumer, SIGTERM), EXIT_DONE);
    EXPECT_ROWS("orders", "id", "2: 10");
}

static void produce_in_transaction(rd_kafka_t *producer, const char *topic, int id, bool commits)
{
    const char *value = BARE_INSERT("customer", format("id:%d", id), .schema = "aborted");
    assert_null(rd_kafka_begin_transaction(producer));
    assert_int_equal(rd_kafka_producev(producer, RD_KAFKA_V_TOPIC(topic),
                                       RD_KAFKA_V_VALUE((void *)value, strlen(value)),
                                       RD_KAFKA_V_END),
                     RD_KAFKA_RESP_ERR_NO_ERROR);
    assert_int_equal(rd_kafka_flush(producer, KAFKA_TIMEOUT_MS), RD_KAFKA_RESP_ERR_NO_ERROR);
    assert_null(commits ? rd_kafka_commit_transaction(producer, -1)
                        : rd_kafka_abort_transaction(producer, -1));
}

TEST(aborted_transaction_is_never_applied_and_its_offsets_are_no_gap)
{
    const char *brokers = broker_address(), *topic = consume_two_customers(brokers, "aborted");
    rd_kafka_t *producer = keep_client(kafka_client_new(
        RD_KAFKA_PRODUCER, WORDS("bootstrap.servers", brokers, "transactional.id", "aborted")));
    assert_null(rd_kafka_init_transactions(producer, -1));
    produce_in_transaction(producer, topic, 3, false);
    produce_in_transaction(producer, topic, 4, true);
    /* Each transaction takes an offset for its marker, which the broker writes a moment later. */
    WAIT_UNTIL(
        (RUN_TO_END(EXIT_DONE, brokers), integer_member(partition_status(topic), "offset") == 6));
    delete_records_before(topic, 6);
    RUN_TO_END(EXIT_DONE, brokers);
    EXPECT_ROWS("customer", "id", "1: 1", "2: 2", "4: 4");
}

static void produce_customer_at(rd_kafka_t *producer, const char *topic, int id, int64_t time_ms)
{
    const char *value = BARE_INSERT("customer", format("id:%d", id), .schema = "timed");
    assert_int_equal(
        rd_kafka_producev(producer, RD_KAFKA_V_TOPIC(topic), RD_KAFKA_V_TIMESTAMP(time_ms),
                          RD_KAFKA_V_VALUE((void *)value, strlen(value)), RD_KAFKA_V_END),
        RD_KAFKA_RESP_ERR_NO_ERROR);
    assert_int_equal(rd_kafka_flush(producer, KAFKA_TIMEOUT_MS), RD_KAFKA_RESP_ERR_NO_ERROR);
}

static const char *reset_to_time(const char *brokers, const char *topic, time_t second)
{
    char text[32];
    strftime(text, sizeof text, "%FT%TZ", gmtime(&second));
    return IIDFINDER(EXIT_DONE, "offsets", "reset", "--store", "store", "--brokers", brokers,
                     "--to", text, "--accept-gap", topic)
        .output;
}

TEST(running_consumer_is_reset_to_a_time)
{
    const char *brokers = broker_address(), *topic = consume_two_customers(brokers, "timed");
    rd_kafka_t *producer =
        keep_client(kafka_client_new(RD_KAFKA_PRODUCER, WORDS("bootstrap.servers", brokers)));
    time_t now = time(NULL);
    for (int id = 3; id <= 5; id++)
        produce_customer_at(producer, topic, id, (now + 10L * id) * 1000);
    expect_contains(reset_to_time(brokers, topic, now + 35), "skip offsets 2 to 2");
    process *consumer = START_RUN(brokers, "--group", "timed");
    WAIT_UNTIL(messages_committed() == 4);
    EXPECT_ROWS("customer", "id", "1: 1", "2: 2", "4: 4", "5: 5");
    expect_text(reset_to_time(brokers, topic, now + 1000), "");
    expect_contains(reset_to_time(brokers, topic, now + 30), "read offsets 2 to 4 again");
    WAIT_UNTIL(messages_committed() == 7);
    expect_exit(process_stop(consumer, SIGTERM), EXIT_DONE);
    expect_total("instances", 5);
}

TEST(back_fill_passes_over_transaction_markers_and_reports_what_retention_took)
{
    const char *brokers = broker_address(), *topic = consume_two_customers(brokers, "refilled");
    rd_kafka_t *producer = keep_client(kafka_client_new(
        RD_KAFKA_PRODUCER, WORDS("bootstrap.servers", brokers, "transactional.id", "refilled")));
    assert_null(rd_kafka_init_transactions(producer, -1));
    produce_in_transaction(producer, topic, 3, true);
    produce_in_transaction(producer, topic, 4, false);
    WAIT_UNTIL(
        (RUN_TO_END(EXIT_DONE, brokers), integer_member(partition_status(topic), "offset") == 6));
    delete_records_before(topic, 1);
    write_staging(
        "<lu name='Customer'><table name='customer' source='refilled.customer' key='id'/></lu>"
        "<lu name='Other'><table name='other' source='aborted.customer' key='id'"
        " topic='shop.refilled.customer'/></lu>");
    IIDFINDER(EXIT_DONE, "migrate", ON_STORE);
    RUN_TO_END(EXIT_DONE, brokers);
    EXPECT_ROWS("other", "id", "3: 3");
    expect_count("customer", "changes", 2);
    expect_json(json_object_get(store_status(), "incomplete_history"),
                "[{lu:'Other', table:'other',"
                " lost:'shop.refilled.customer[0]: retention had removed offsets 0 to 0'}]");
}

/* The capture has no keys, so each is rebuilt from its row; a tombstone has its delete's. */
static void send_tpcc_file(const char *topic, const char *table, const char *key_columns)
{
    char *rest = read_file(fixture_path(format("tpcc/%s.1", table)), NULL);
    lines columns = split(key_columns, " ");
    const char *key = NULL;
    while (rest && *rest) {
        const char *value = strsep(&rest, "\n");
        bool tombstone = *value != '{';
        if (!tombstone) {
            const json_t *payload = json_object_get(parse_json(value), "payload");
            bool deleted = strcmp(string_member(payload, "op"), "d") == 0;
            const json_t *row = json_object_get(payload, deleted ? "before" : "after");
            json_t *fields = keep_json(json_object());
            for (size_t i = 0; i < columns.count; i++)
                json_object_set(fields, columns.items[i], json_object_get(row, columns.items[i]));
            key = json_text(fields);
        }
        SEND_RECORD(topic, .key = key, .value = tombstone ? NULL : value);
    }
}

TEST(tpcc_gives_its_counts)
{
    const char *brokers = broker_address();
    const char *tables[][2] = {{"neworder", "no_w_id no_d_id no_o_id"},
                               {"orders", "o_w_id o_d_id o_id"},
                               {"customer", "c_w_id c_d_id c_id"},
                               {"district", "d_w_id d_id"},
                               {"warehouse", "w_id"}};
    lines topics = {0};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        lines_add(&topics, create_topic(brokers, "tpcc", tables[i][0], 1));
        send_tpcc_file(topics.items[i], tables[i][0], tables[i][1]);
    }
    produce_sent(brokers);
    write_tpcc_staging();
    char *list = join(topics, ",");
    list[strlen(list) - 1] = '\0';
    RUN_TO_END(EXIT_DONE, brokers, "--topics", list);
    expect_tpcc_result();
}

/* Keys come from a range that widens, so that a lost message is seldom covered by a later one. */
static void send_shop_change(long serial)
{
    int range = 20 + (int)(serial / 4), id = random_below(range), roll = random_below(100);
    change message = {'c', .key = format("id:%d", id), .partition = id % PARTITIONS};
    if (roll < 15) {
        message.table = "customer";
        message.after = format("id:%d, serial:%ld", id, serial);
    } else if (roll < 45) {
        message.op = 'u';
        message.table = "orders";
        message.after =
            format("id:%d, customer_id:%d, serial:%ld", id, random_below(range), serial);
    } else if (roll < 80) {
        message.table = "line";
        message.after = format("id:%d, order_id:%d, product_id:%d, serial:%ld", id,
                               random_below(range), random_below(range), serial);
    } else if (roll < 90) {
        message.table = "product";
        message.after = format("id:%d, serial:%ld", id, serial);
    } else if (roll < 99) {
        message.op = 'd';
        message.table = roll % 2 ? "orders" : "customer";
        message.before = message.key;
    } else {
        message.table = "line";
        message.after = message.key; /* a dead letter, for lack of its link */
    }
    send_change(message);
}

static lines counts_and_dead_letters(void)
{
    lines found = split(query("SELECT origin FROM _dead_letter"), "\n");
    lines_add(&found, json_text(json_object_get(store_status(), "lus")));
    lines_add(&found, format("%ld messages", messages_committed()));
    return found;
}

TEST(run_killed_at_random_points_gives_the_result_of_an_unbroken_run)
{
    const char *brokers = broker_address();
    const char *tables[] = {"customer", "orders", "line", "product"};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        create_topic(brokers, "public", tables[i], PARTITIONS);
    write_shop_staging();
    uint64_t seed = (uint64_t)time(NULL);
    printf("seed %lu\n", (unsigned long)seed);
    random_seed(seed);

    long produced = 0, applied = 0;
    for (int kills = 0, attempt = 0; kills < KILLS; attempt++) {
        if (attempt == MAX_KILL_ATTEMPTS)
            fail_with("only %d kills landed in the middle of a run", kills);
        while (produced < applied + BACKLOG)
            send_shop_change(produced++);
        produce_sent(brokers);

        long target = applied + 1 + random_below(BACKLOG / 2);
        process *consumer = START_RUN(brokers, format("--batch-messages=%d", 5 + random_below(30)));
        WAIT_UNTIL(process_has_ended(consumer) || messages_committed() >= target);
        expect_exit(process_stop(consumer, SIGKILL), EXIT_BY_SIGNAL + SIGKILL);
        applied = messages_committed();
        /* A kill counts only if it left work undone. */
        kills += applied < produced;
    }
    outcome last = process_finish(START_RUN(brokers, "--until-end"));
    if (last.status != EXIT_DEAD_LETTERS)
        expect_exit(last, EXIT_DONE);
    expect_total("messages", produced);
    lines rows = dump_lines(), counts = counts_and_dead_letters();
    assert_true(rows.count > 1000);

    discard_store();
    RUN_TO_END(EXIT_DEAD_LETTERS, brokers);
    expect_same_lines("rows", rows, dump_lines());
    expect_same_lines("counts and dead letters", counts, counts_and_dead_letters());
}
