/* Maxwell's messages and keys. */
#include "scenario.h"

static void send_maxwell(const char *type, const char *members)
{
    SEND_RECORD("maxwell", .value = strict_json(format(
                               "{database:'public', table:'orders', type:'%s', ts:1700000000, %s}",
                               type, members)));
}

static void open_with_order_10(void)
{
    open_shop();
    send_maxwell("insert", "data:{id:10, customer_id:1, note:'a'}");
}

TEST(old_key_moves_the_row)
{
    open_with_order_10();
    send_maxwell("update", "data:{id:11, customer_id:1}, old:{id:10}");
    replay();
    EXPECT_ROWS("orders", "id note", "1: 11 'a'");
}

TEST(old_part_of_a_composite_key_moves_the_row)
{
    write_customer_staging("<table name='orders' key='id number' iid='id'/>");
    send_maxwell("insert", "data:{id:1, number:1}");
    send_maxwell("update", "data:{id:1, number:2}, old:{number:1}");
    replay();
    EXPECT_ROWS("orders", "id number", "1: 1 2");
}

TEST(column_that_is_only_under_old_became_null)
{
    open_with_order_10();
    send_maxwell("update", "data:{id:10, customer_id:1}, old:{note:'a'}");
    replay();
    EXPECT_ROWS("orders", "id note", "1: 10 null");
}

TEST(bootstrap_rows_apply_and_markers_and_ddl_do_not)
{
    open_shop();
    send_maxwell("bootstrap-start", "data:{}");
    send_maxwell("bootstrap-insert", "data:{id:10, customer_id:1}");
    send_maxwell("bootstrap-complete", "data:{}");
    send_maxwell("table-alter", "old:{table:'orders'}, def:{table:'orders'}, sql:'ALTER TABLE'");
    SEND_RECORD("maxwell", .value = strict_json("{type:'database-create', database:'d', ts:1}"));
    replay();
    EXPECT_ROWS("orders", "id", "1: 10");
    expect_count("orders", "changes", 1);
}

TEST(binlog_position_makes_a_resent_change_stale)
{
    open_shop();
    send_maxwell("update", "position:'bin.999999:900', data:{id:10, customer_id:1, note:'a'}");
    send_maxwell("update", "position:'bin.1000000:40', data:{id:10, customer_id:1, note:'b'}");
    send_maxwell("update", "position:'bin.1000000:9', data:{id:10, customer_id:1, note:'c'}");
    replay();
    EXPECT_ROWS("orders", "note", "1: 'b'");
}

TEST(tombstone_takes_table_and_row_from_either_form_of_key)
{
    open_with_order_10();
    send_maxwell("insert", "data:{id:11, customer_id:1}");
    send_maxwell("insert", "data:{id:12, customer_id:1}");
    SEND_RECORD("maxwell", .key = "{\"database\":\"public\",\"table\":\"orders\",\"pk.id\":10}");
    SEND_RECORD("maxwell", .key = "[\"public\",\"orders\",[{\"id\":11}]]");
    replay();
    EXPECT_ROWS("orders", "id", "1: 12");
}

TEST(unknown_type_or_missing_row_is_a_dead_letter)
{
    open_with_order_10();
    send_maxwell("upsert", "data:{id:10, customer_id:2}");
    send_maxwell("delete", "data:null");
    replay_with_dead_letters(2);
    EXPECT_ROWS("orders", "id", "1: 10");
}
