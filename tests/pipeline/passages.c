/* A large value, which PostgreSQL sends only once, follows its row through key changes whose
 * halves are in different partitions. */
#include "scenario.h"

#include <string.h>

static change half(char op, int key, int other_key, long at)
{
    change message = {.op = op, .table = "orders", .at = at, .partition = key % 10};
    if (op == 'd') {
        message.before = format("id:%d", key);
        message.new_key = format("id:%d", other_key);
    } else {
        message.after = format("id:%d, customer_id:1, note:" UNAVAILABLE, key);
        message.old_key = format("id:%d", other_key);
    }
    return message;
}

TEST(value_follows_a_row_that_moved_on_before_the_value_was_read)
{
    open_shop();
    send_change(half('c', 11, 10, 20));
    send_change(half('d', 11, 20, 30));
    INSERT("orders", "id:10, customer_id:1, note:'large'", .at = 10);
    send_change(half('d', 10, 11, 20));
    send_change(half('c', 20, 11, 30));
    replay();
    EXPECT_ROWS("orders", "id note", "1: 20 'large'");
    expect_count("orders", "incomplete", 0);
}

TEST(null_on_loan_gives_way_to_the_value_even_after_waiting_aside)
{
    open_shop();
    INSERT("orders", "id:10, customer_id:1, note:null", .at = 10);
    send_change(half('c', 11, 10, 20));
    send_change(half('d', 11, 12, 30));
    UPDATE("orders", "id:10, customer_id:1, note:'large'", .at = 15);
    send_change(half('d', 10, 11, 20));
    send_change(half('c', 12, 11, 30));
    replay();
    EXPECT_ROWS("orders", "id note", "1: 12 'large'");
}

TEST(rows_that_pass_over_a_truncated_one_keep_their_own_values)
{
    open_shop();
    INSERT("orders", "id:11, customer_id:1, note:'truncated'", .at = 10, .partition = 1);
    for (int row = 0; row < 2; row++) {
        long at = 30 + 10 * row;
        INSERT("orders", format("id:10, customer_id:1, note:'%d'", row), .at = at);
        send_change(half('d', 10, 11, at + 1));
        send_change(half('c', 11, 10, at + 1));
        send_change(half('d', 11, 12 + row, at + 2));
        send_change(half('c', 12 + row, 11, at + 2));
    }
    TRUNCATE("orders", .at = 20, .partition = 4);
    replay();
    EXPECT_ROWS("orders", "id note", "1: 12 '0'", "1: 13 '1'");
}

enum {
    HISTORIES = 1000,
    STEPS = 20,
    KEYS = 4, /* each in a partition of its own */
    MOST_MESSAGES = 4 * STEPS,
};

struct history {
    int first_key;
    const char *notes[KEYS]; /* NULL where there is no row */
    change messages[MOST_MESSAGES];
    size_t count;
};

static long position_of(int step)
{
    return (step + 1L) * 2 * HISTORIES;
}

static void take_step(struct history *history, long at)
{
    int key = history->first_key + random_below(KEYS);
    int other_key = history->first_key + random_below(KEYS);
    const char **note = &history->notes[key - history->first_key];
    const char **other_note = &history->notes[other_key - history->first_key];
    change message = {.op = *note ? 'u' : 'c', .table = "orders", .at = at, .partition = key % 10};
    if (*note && !*other_note) {
        history->messages[history->count++] = half('d', key, other_key, at);
        message = half('c', other_key, key, at);
        *other_note = *note;
        *note = NULL;
    } else if (*note && random_below(2)) {
        message.op = 'd';
        message.before = format("id:%d", key);
        *note = NULL;
    } else if (*note && random_below(2)) {
        message.after = format("id:%d, customer_id:1, note:" UNAVAILABLE, key);
    } else {
        *note = random_below(3) ? format("'note %ld'", at) : "null";
        message.after = format("id:%d, customer_id:1, note:%s", key, *note);
    }
    history->messages[history->count++] = message;
}

static void restart_connector(struct history *history)
{
    size_t sent = history->count;
    for (size_t index = (size_t)random_below((int)sent); index < sent; index++)
        history->messages[history->count++] = history->messages[index];
}

/* Each partition keeps its order, and runs ahead of the others by a random number of messages. */
static void send_partitions_in_turns(struct history *history)
{
    for (size_t left = history->count; left;) {
        int partition = random_below(KEYS);
        int turn = 1 + random_below(8);
        for (change *each = history->messages; turn && each < history->messages + history->count;
             each++)
            if (each->op && each->partition == partition) {
                send_change(*each);
                each->op = 0;
                turn--;
                left--;
            }
    }
}

/* The histories run side by side. A truncate is read after half of them, and before the rest. */
static void check_histories(int step_of_truncate)
{
    open_shop();
    random_seed(1);
    lines expected = {0};
    for (int number = 1; number <= HISTORIES; number++) {
        struct history history = {.first_key = 10 * number};
        int restart = random_below(2 * STEPS);
        for (int step = 0; step < STEPS; step++) {
            if (step == step_of_truncate)
                memset(history.notes, 0, sizeof history.notes);
            take_step(&history, position_of(step) + number);
            if (step == restart)
                restart_connector(&history);
        }
        send_partitions_in_turns(&history);
        if (number == HISTORIES / 2)
            TRUNCATE("orders", .at = position_of(step_of_truncate), .partition = KEYS);
        for (int key = 0; key < KEYS; key++)
            if (history.notes[key])
                lines_add(&expected,
                          format("1: %d %s", history.first_key + key, history.notes[key]));
    }
    expect_exit(replay_with(WORDS("--batch-messages=500")), EXIT_DONE);
    expect_same_lines("orders", dumped_rows("orders", "id note"), expected);
}

TEST(values_follow_their_rows_through_random_histories)
{
    check_histories(0);
}

TEST(a_truncate_that_is_read_late_leaves_no_row_or_value_behind)
{
    check_histories(STEPS / 3);
}
