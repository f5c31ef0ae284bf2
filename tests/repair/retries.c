/* Whenever and in whatever order letters are retried, the result is that of a stream with none. */
#include "project.h"

#define RETRY(status, ...)                                                                         \
    IIDFINDER(status, "dead-letters", "retry", "--store", "store", __VA_ARGS__)

static const char no_position[] = "txId:1";

static void send_spoilt(change message)
{
    record spoilt = encode_change(message);
    spoilt.value = format("!%s", spoilt.value);
    send_record(spoilt);
}

#define SPOIL(...) send_spoilt((change){__VA_ARGS__})

static void execute(const char *sql)
{
    expect_exit(process_finish(process_start("sqlite3", WORDS("store/store.db", sql))), EXIT_DONE);
}

/* Stands for whatever cured the cause. */
static void mend(const char *which)
{
    execute(format("UPDATE _dead_letter SET value = substr(value, 2)"
                   " WHERE hex(substr(value, 1, 1)) = '21' AND %s",
                   which));
}

static outcome mend_and_retry_all(void)
{
    mend("true");
    return RETRY(EXIT_DONE, "--all");
}

/* Returns how many it spoilt. */
static long send_random_stream(int seed, bool spoils)
{
    random_seed((uint64_t)seed);
    long spoilt = 0;
    for (int step = 1; step <= 120; step++) {
        int kind = random_below(40);
        int id = random_below(12);
        change message = {.table = "customer", .at = step, .second = 1};
        message.position = seed % 2 ? no_position : NULL;
        message.op = "tdddddddcccccccccccuuuuuuuuuuuuuuuuuuuuu"[kind];
        if (message.op == 'd')
            message.before = format("id:%d", id);
        else if (message.op != 't')
            message.after = format("id:%d, step:%d", id, step);
        bool is_bad = random_below(3) == 0;
        if (kind == 1)
            TOMBSTONE("customer", message.before, .partition = 1);
        else if (is_bad && spoils && ++spoilt)
            send_spoilt(message);
        else
            send_change(message);
    }
    return spoilt;
}

TEST(random_streams_end_as_if_nothing_had_been_spoilt)
{
    write_customer_staging("<table name='customer' key='id'/>");
    for (int seed = 1; seed <= 12; seed++) {
        send_random_stream(seed, false);
        replay();
        lines expected = dump_lines();
        discard_store();
        forget_topics();

        assert_true(send_random_stream(seed, true) > 10);
        expect_exit(replay_with(WORDS(seed % 3 ? "--batch-messages=0" : "--batch-messages=17")),
                    EXIT_DEAD_LETTERS);
        mend(seed % 4 < 2 ? "id % 2" : "id > 20");
        RETRY(EXIT_DEAD_LETTERS, "--all");
        mend_and_retry_all();
        expect_same_lines(format("seed %d", seed), dump_lines(), expected);
        expect_total("dead_letters", 0);
        discard_store();
        forget_topics();
    }
}

TEST(within_one_commit_only_what_came_later_wins)
{
    write_shop_staging();
    INSERT("customer", "id:1, note:'before'", .position = no_position);
    SPOIL('u', "customer", .after = "id:1, note:'letter'", .position = no_position);
    SPOIL('u', "customer", .after = "id:2, note:'letter'", .position = no_position);
    UPDATE("customer", "id:2, note:'after'", .position = no_position);
    replay_with_dead_letters(2);
    expect_contains(mend_and_retry_all().errors, "skipped 1 change ");
    EXPECT_ROWS("customer", "note", "1: 'letter'", "2: 'after'");
    expect_contains(IIDFINDER(EXIT_DONE, "explain", "--store", "store", "customer", "1").output,
                    "dead letter 1)");
}

TEST(positions_outrank_arrival)
{
    write_shop_staging();
    INSERT("customer", "id:1, note:'newest'", .at = 30);
    SPOIL('u', "customer", .after = "id:1, note:'letter'", .at = 20);
    SPOIL('u', "customer", .after = "id:2, note:'letter'", .at = 20);
    INSERT("customer", "id:2, note:'resent'", .at = 10);
    replay_with_dead_letters(2);
    mend_and_retry_all();
    EXPECT_ROWS("customer", "note", "1: 'newest'", "2: 'letter'");
}

TEST(an_overtaken_insert_fills_what_later_updates_lacked)
{
    open_shop();
    SPOIL('c', "orders", .after = "id:10, customer_id:1, total:1", .position = no_position);
    UPDATE("orders", "id:10, total:2", .position = no_position);
    replay_with_dead_letters(1);
    expect_no_rows("orders");
    mend_and_retry_all();
    EXPECT_ROWS("orders", "id total", "1: 10 2");
}

TEST(headers_come_back_so_a_key_change_keeps_its_large_value)
{
    write_shop_staging();
    INSERT("customer", "id:'a\\n\\\\', text:'large'");
    DELETE("customer", "id:'a\\n\\\\'", .new_key = "id:2", .at = 5);
    SPOIL('c', "customer", .after = "id:2, text:" UNAVAILABLE, .old_key = "id:'a\\n\\\\'", .at = 5);
    replay_with_dead_letters(1);
    mend_and_retry_all();
    EXPECT_ROWS("customer", "text", "2: 'large'");
}

static const char *canal_insert(const char *rows)
{
    return strict_json(format("{database:'public', table:'orders', id:1, es:1700000000000, "
                              "isDdl:false, type:'INSERT', data:[%s]}",
                              rows));
}

TEST(rows_of_a_message_that_were_applied_are_not_set_back)
{
    open_shop();
    SEND_RECORD("canal", .value = canal_insert(
                             "{id:'10', customer_id:'1'}, {id:'11'}, {id:'12', customer_id:'1'}"));
    SEND_RECORD("canal", .value = canal_insert("{id:'10', customer_id:'2'}"));
    replay_with_dead_letters(1);
    expect_contains(RETRY(EXIT_DEAD_LETTERS, "1").errors, "row 2: ");
    write_file(
        "fixed.json",
        canal_insert(
            "{id:'10', customer_id:'1'}, {id:'11', customer_id:'1'}, {id:'12', customer_id:'1'}"));
    RETRY(EXIT_DONE, "1", "--with", "fixed.json");
    EXPECT_ROWS("orders", "id", "2: '10'", "1: '11'", "1: '12'");
}

TEST(a_letter_older_than_the_memory_of_deletes_needs_force)
{
    write_shop_staging();
    SPOIL('c', "customer", .after = "id:1");
    DELETE("customer", "id:1");
    replay_with_dead_letters(1);
    INSERT("customer", "id:2");
    REPLAY("--remember-deletes=1ms");
    mend("true");
    expect_contains(RETRY(EXIT_DEAD_LETTERS, "--all").errors, "--force");
    EXPECT_ROWS("customer", "id", "2: 2");
    RETRY(EXIT_DONE, "--all", "--force");
    EXPECT_ROWS("customer", "id", "1: 1", "2: 2");
}

TEST(a_letter_whose_value_was_not_kept_is_not_taken_for_a_tombstone)
{
    write_customer_staging(
        "<table name='customer' key='id'><column name='pin' keep='false'/></table>");
    INSERT("customer", "id:1");
    SPOIL('u', "customer", .after = "id:1, pin:1234");
    replay_with_dead_letters(1);
    expect_contains(RETRY(EXIT_DEAD_LETTERS, "1").errors, "was not kept");
    EXPECT_ROWS("customer", "id", "1: 1");
}

TEST(an_overtaken_delete_does_not_cascade_to_later_children)
{
    write_customer_staging(
        "<table name='customer' key='id'><table name='orders' key='id'>"
        "<link column='customer_id' parent='id' onDelete='cascade'/></table></table>");
    INSERT("customer", "id:1", .position = no_position, .second = 1);
    INSERT("orders", "id:10, customer_id:1", .position = no_position, .second = 1);
    SPOIL('d', "customer", .before = "id:1", .position = no_position, .second = 1);
    INSERT("customer", "id:1", .position = no_position, .second = 1);
    INSERT("orders", "id:11, customer_id:1", .position = no_position, .second = 1);
    replay_with_dead_letters(1);
    mend_and_retry_all();
    EXPECT_ROWS("orders", "id", "1: 11");
}

TEST(a_row_with_no_key_needs_a_position_or_force)
{
    write_customer_staging("<table name='customer' key='id'><table name='visit' key='*'>"
                           "<link column='customer_id' parent='id'/></table></table>");
    INSERT("customer", "id:1");
    SPOIL('c', "visit", .after = "customer_id:1, n:1");
    SPOIL('c', "visit", .after = "customer_id:1, n:2", .position = no_position);
    replay_with_dead_letters(2);
    mend("true");
    expect_contains(RETRY(EXIT_DEAD_LETTERS, "--all").errors, "neither a key nor a position");
    EXPECT_ROWS("visit", "n", "1: 1");
    RETRY(EXIT_DONE, "--all", "--force");
    EXPECT_ROWS("visit", "n", "1: 1", "1: 2");
}

TEST(a_retry_does_not_part_a_delete_from_its_tombstone)
{
    write_shop_staging();
    SPOIL('c', "customer", .after = "id:2");
    DELETE("customer", "id:1");
    INSERT("customer", "id:1", .partition = 1);
    replay_with_dead_letters(1);
    mend("true");
    process *consumer = start_consumer(NULL);
    INSERT("customer", "id:3", .partition = 1);
    feed(consumer);
    RETRY(EXIT_DONE, "1");
    TOMBSTONE("customer", "id:1");
    feed(consumer);
    EXPECT_ROWS("customer", "id", "1: 1", "2: 2", "3: 3");
}

TEST(a_letter_from_before_a_sweep_needs_force)
{
    write_customer_staging("<table name='customer' key='id'/>");
    SPOIL('c', "customer", .after = "id:1");
    INSERT("customer", "id:2");
    INSERT("customer", "id:3");
    replay_with_dead_letters(1);
    execute("UPDATE _dead_letter SET at_ms = 1");
    SNAPSHOT("customer", "id:2", .position = "lsn:500, snapshot:'last'", .second = 500);
    replay();
    IIDFINDER(EXIT_DONE, "sweep", "--store=store", "customer", "--all-replayed");
    mend("true");
    expect_contains(RETRY(EXIT_DEAD_LETTERS, "--all").errors, "has been swept");
    EXPECT_ROWS("customer", "id", "2: 2");
}
