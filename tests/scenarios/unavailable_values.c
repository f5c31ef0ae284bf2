/* Debezium's marker for a large value that the source did not send. */
#include "scenario.h"

static void open_shop_with_order(void)
{
    open_shop();
    INSERT("orders", "id:10, customer_id:1, note:'large'");
}

static void send_delete_half(void)
{
    DELETE("orders", "id:10, customer_id:0, note:null", .new_key = "id:11", .at = 100);
    TOMBSTONE("orders", "id:10", .new_key = "id:11");
}

static void send_insert_half(void)
{
    INSERT("orders", "id:11, customer_id:1, note:" UNAVAILABLE, .old_key = "id:10", .at = 100,
           .partition = 1);
}

static void expect_note_under_the_new_key(void)
{
    replay();
    EXPECT_ROWS("orders", "id note", "1: 11 'large'");
    expect_count("orders", "incomplete", 0);
}

TEST(marker_keeps_the_stored_value)
{
    open_shop_with_order();
    UPDATE("orders", "id:10, customer_id:2, note:" UNAVAILABLE);
    replay();
    EXPECT_ROWS("orders", "id note", "2: 10 'large'");
}

TEST(marker_is_known_in_the_form_of_each_column_type)
{
    open_shop_with_order();
    const char *forms[] = {
        "'X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=='",
        "['__debezium_unavailable_value']",
        "['X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==']",
        ("[95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,"
         "118,97,108,117,101]"),
        "['b68a35a7-17ad-35b3-af2a-ae46edb4545a']",
        "{__debezium_unavailable_value:'__debezium_unavailable_value'}",
        "'{\\\"__debezium_unavailable_value\\\":\\\"__debezium_unavailable_value\\\"}'",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        UPDATE("orders", format("id:10, customer_id:1, form:%zu, note:%s", i, forms[i]));
        replay();
        EXPECT_ROWS("orders", "form note", format("1: %zu 'large'", i));
    }
}

TEST(marker_is_never_stored)
{
    open_shop_with_order();
    UPDATE("orders", "id:10, customer_id:1, note:" UNAVAILABLE);
    INSERT("orders", "id:11, customer_id:1, note:" UNAVAILABLE);
    replay();
    assert_true(store_files_contain("large"));
    assert_false(store_files_contain("unavailable_value"));
}

TEST(text_that_only_contains_the_marker_is_a_value)
{
    open_shop_with_order();
    UPDATE("orders", "id:10, customer_id:1, note:'__debezium_unavailable_value!'");
    replay();
    EXPECT_ROWS("orders", "note", "1: '__debezium_unavailable_value!'");
}

TEST(key_change_takes_the_old_keys_value_when_the_delete_is_read_first)
{
    open_shop_with_order();
    send_delete_half();
    send_insert_half();
    expect_note_under_the_new_key();
}

TEST(key_change_takes_the_old_keys_value_when_the_insert_is_read_first)
{
    open_shop_with_order();
    send_insert_half();
    send_delete_half();
    expect_note_under_the_new_key();
}

TEST(key_change_takes_the_old_keys_value_when_its_whole_partition_is_read_later)
{
    open_shop();
    send_insert_half();
    INSERT("orders", "id:10, customer_id:1, note:'large'", .at = 50);
    send_delete_half();
    expect_note_under_the_new_key();
}

TEST(key_change_takes_the_old_keys_last_value_when_an_update_of_it_is_read_late)
{
    open_shop();
    INSERT("orders", "id:10, customer_id:1, note:'outdated'");
    send_insert_half();
    UPDATE("orders", "id:10, customer_id:1, note:'large'", .at = 50);
    send_delete_half();
    expect_note_under_the_new_key();
}

TEST(key_change_takes_nothing_from_a_later_row_under_the_old_key)
{
    open_shop_with_order();
    send_delete_half();
    INSERT("orders", "id:10, customer_id:2, note:'another'", .at = 200);
    send_insert_half();
    replay();
    EXPECT_ROWS("orders", "id note", "1: 11 'large'", "2: 10 'another'");
}

TEST(marker_with_nothing_to_keep_leaves_the_row_incomplete)
{
    open_shop();
    UPDATE("orders", "id:10, customer_id:1, note:" UNAVAILABLE);
    replay();
    EXPECT_ROWS("orders", "id note", "1: 10 null");
    expect_count("orders", "incomplete", 1);
}
