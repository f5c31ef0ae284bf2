/* A large value, which PostgreSQL sends only once, follows its row through key changes whose
 * halves are in different partitions. */
#include "scenario.h"

#include <stdlib.h>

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

enum {
    HISTORIES = 200,
    STEPS = 14,
    KEYS = 4, /* each in a partition of its own */
    MOST_MESSAGES = 4 * STEPS,
};

struct history {
    int first_key;
    const char *notes[KEYS]; /* NULL where there is no row */
    change messages[MOST_MESSAGES];
    size_t count;
};

static int below(int bound)
{
    static unsigned short state[3] = {1, 2, 3};
    return (int)(nrand48(state) % bound);
}

static void take_step(struct history *history, long at)
{
    int key = history->first_key + below(KEYS);
    int other_key = history->first_key + below(KEYS);
    const char **note = &history->notes[key - history->first_key];
    const char **other_note = &history->notes[other_key - history->first_key];
    change message = {.op = *note ? 'u' : 'c', .table = "orders", .at = at, .partition = key % 10};
    if (*note && !*other_note) {
        history->messages[history->count++] = half('d', key, other_key, at);
        message = half('c', other_key, key, at);
        *other_note = *note;
        *note = NULL;
    } else if (*note && below(2)) {
        message.op = 'd';
        message.before = format("id:%d", key);
        *note = NULL;
    } else if (*note && below(2)) {
        message.after = format("id:%d, customer_id:1, note:" UNAVAILABLE, key);
    } else {
        *note = below(3) ? format("'note %ld'", at) : "null";
        message.after = format("id:%d, customer_id:1, note:%s", key, *note);
    }
    history->messages[history->count++] = message;
}

static void restart_connector(struct history *history)
{
    size_t sent = history->count;
    for (size_t index = (size_t)below((int)sent); index < sent; index++)
        history->messages[history->count++] = history->messages[index];
}

/* Each partition keeps its order, and runs ahead of the others by a random number of messages. */
static void send_partitions_in_turns(struct history *history)
{
    for (size_t left = history->count; left;) {
        int partition = below(KEYS);
        int turn = 1 + below(8);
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

TEST(values_follow_their_rows_through_random_histories)
{
    open_shop();
    lines expected = {0};
    for (int number = 1; number <= HISTORIES; number++) {
        struct history history = {.first_key = 10 * number};
        int restart = below(2 * STEPS);
        for (int step = 0; step < STEPS; step++) {
            take_step(&history, 100L * number + step);
            if (step == restart)
                restart_connector(&history);
        }
        send_partitions_in_turns(&history);
        for (int key = 0; key < KEYS; key++)
            if (history.notes[key])
                lines_add(&expected,
                          format("1: %d %s", history.first_key + key, history.notes[key]));
    }
    replay();
    expect_same_lines("orders", dumped_rows("orders", "id note"), expected);
}
