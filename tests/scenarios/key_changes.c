/* Before-images, and rows that move to another key. */
#include "scenario.h"

static void open_shop_with_orders(void)
{
    open_shop();
    INSERT("orders", "id:10, customer_id:1, note:'a'");
    INSERT("orders", "id:11, customer_id:2, note:'b'");
}

static void send_debezium_key_change(int from, int to, const char *columns, long at)
{
    const char *old_key = format("id:%d", from), *new_key = format("id:%d", to);
    DELETE("orders", old_key, .new_key = new_key, .at = at);
    TOMBSTONE("orders", old_key, .new_key = new_key);
    INSERT("orders", format("%s, %s", new_key, columns), .old_key = old_key, .at = at);
}

TEST(delete_trusts_only_the_key_of_its_before_image)
{
    open_shop_with_orders();
    INSERT("customer", "id:0");
    DELETE("orders", "id:10, customer_id:0, note:''");
    replay();
    EXPECT_ROWS("orders", "id", "2: 11");
}

TEST(update_trusts_only_the_key_of_its_before_image)
{
    open_shop_with_orders();
    UPDATE("orders", "id:10, customer_id:2", .before = "id:10, customer_id:0, note:''");
    replay();
    EXPECT_ROWS("orders", "id note", "2: 10 'a'", "2: 11 'b'");
}

TEST(changed_key_moves_the_row_with_the_columns_that_the_message_lacks)
{
    use_goldengate();
    open_shop_with_orders();
    UPDATE("orders", "id:12", .before = "id:10, customer_id:0, note:''");
    replay();
    EXPECT_ROWS("orders", "id note", "1: 12 'a'", "2: 11 'b'");
    expect_count("orders", "incomplete", 0);
}

TEST(debezium_update_with_another_key_before_moves_the_row)
{
    open_shop_with_orders();
    UPDATE("orders", "id:12, customer_id:1, note:" UNAVAILABLE, .before = "id:10");
    replay();
    EXPECT_ROWS("orders", "id note", "1: 12 'a'", "2: 11 'b'");
}

TEST(key_spelled_differently_is_no_key_change)
{
    use_goldengate();
    open_shop_with_orders();
    UPDATE("orders", "id:10, customer_id:2", .before = "id:'10'");
    replay();
    EXPECT_ROWS("orders", "id note", "2: 10 'a'", "2: 11 'b'");
}

TEST(key_change_of_an_unknown_row_inserts_it)
{
    use_goldengate();
    open_shop_with_orders();
    UPDATE("orders", "id:13, customer_id:1", .before = "id:12");
    replay();
    EXPECT_ROWS("orders", "id note", "1: 10 'a'", "2: 11 'b'", "1: 13 null");
    expect_count("orders", "incomplete", 1);
}

TEST(row_that_a_key_change_lands_on_is_set_aside_for_the_next)
{
    use_goldengate();
    open_shop_with_orders();
    INSERT("orders", "id:12, customer_id:1, note:'c'");
    for (int id = 10; id <= 12; id++)
        UPDATE("orders", format("id:%d", id + 1), .before = format("id:%d", id));
    replay();
    EXPECT_ROWS("orders", "id note", "1: 11 'a'", "2: 12 'b'", "1: 13 'c'");
}

TEST(two_rows_can_swap_keys)
{
    use_goldengate();
    open_shop_with_orders();
    UPDATE("orders", "id:11", .before = "id:10");
    UPDATE("orders", "id:10", .before = "id:11");
    replay();
    EXPECT_ROWS("orders", "id note", "1: 11 'a'", "2: 10 'b'");
}

TEST(row_set_aside_serves_one_key_change_only)
{
    use_goldengate();
    open_shop_with_orders();
    UPDATE("orders", "id:11", .before = "id:10");
    UPDATE("orders", "id:12", .before = "id:11");
    UPDATE("orders", "id:20", .before = "id:11");
    replay();
    EXPECT_ROWS("orders", "id note", "1: 20 'a'", "2: 12 'b'");
}

TEST(row_is_set_aside_by_a_key_change_in_two_halves)
{
    open_shop_with_orders();
    send_debezium_key_change(10, 11, "customer_id:1, note:" UNAVAILABLE, 100);
    send_debezium_key_change(11, 12, "customer_id:2, note:" UNAVAILABLE, 101);
    replay();
    EXPECT_ROWS("orders", "id note", "1: 11 'a'", "2: 12 'b'");
}

TEST(row_that_a_truncate_read_late_had_deleted_is_not_taken_for_the_moving_one)
{
    open_shop();
    INSERT("orders", "id:11, customer_id:2, note:'truncated'", .at = 100);
    INSERT("orders", "id:10, customer_id:1, note:'a'", .at = 300);
    send_debezium_key_change(10, 11, "customer_id:1, note:'a'", 400);
    send_debezium_key_change(11, 12, "customer_id:1, note:'a'", 500);
    TRUNCATE("orders", .at = 200, .partition = 1);
    replay();
    EXPECT_ROWS("orders", "id note", "1: 12 'a'");
}

TEST(key_change_stale_for_the_old_key_leaves_that_row_and_borrows_nothing)
{
    use_goldengate();
    open_shop();
    INSERT("orders", "id:10, customer_id:2, note:'another'", .at = 300);
    UPDATE("orders", "id:11, customer_id:1", .before = "id:10", .at = 200);
    replay();
    EXPECT_ROWS("orders", "id note", "2: 10 'another'", "1: 11 null");
}

TEST(key_change_stale_for_the_new_key_still_removes_the_old_row)
{
    use_goldengate();
    open_shop();
    INSERT("orders", "id:10, customer_id:1, note:'moved'", .at = 100);
    INSERT("orders", "id:11, customer_id:2, note:'later'", .at = 300);
    UPDATE("orders", "id:11", .before = "id:10", .at = 200);
    replay();
    EXPECT_ROWS("orders", "id note", "2: 11 'later'");
}

TEST(key_changes_sent_again_change_nothing)
{
    use_goldengate();
    open_shop_with_orders();
    for (int round = 0; round < 2; round++) {
        UPDATE("orders", "id:11", .before = "id:10", .at = 100);
        UPDATE("orders", "id:12", .before = "id:11", .at = 101);
    }
    replay();
    EXPECT_ROWS("orders", "id note", "1: 11 'a'", "2: 12 'b'");
}
