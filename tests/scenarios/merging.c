/* How inserts, updates and deletes combine with the stored row. */
#include "scenario.h"

/* A whole row of another customer, from which the table's columns are known. */
static void open_shop_with_known_columns(void)
{
    open_shop();
    INSERT("orders", "id:20, customer_id:2, note:'other', total:1");
}

#define EXPECT_ORDER(row) EXPECT_ROWS("orders", "id note total", row, "2: 20 'other' 1")

TEST(insert_replaces_the_row)
{
    open_shop_with_known_columns();
    INSERT("orders", "id:10, customer_id:1, note:'old', total:5");
    INSERT("orders", "id:10, customer_id:1, note:'new'");
    replay();
    EXPECT_ORDER("1: 10 'new' null");
}

TEST(snapshot_row_replaces_the_row)
{
    open_shop_with_known_columns();
    INSERT("orders", "id:10, customer_id:1, note:'old', total:5");
    SNAPSHOT("orders", "id:10, customer_id:1, total:6");
    replay();
    EXPECT_ORDER("1: 10 null 6");
}

TEST(update_keeps_absent_columns)
{
    use_goldengate();
    open_shop_with_known_columns();
    INSERT("orders", "id:10, customer_id:1, note:'old', total:5");
    UPDATE("orders", "id:10, total:6");
    replay();
    EXPECT_ORDER("1: 10 'old' 6");
    expect_count("orders", "incomplete", 0);
}

TEST(update_with_null_sets_null)
{
    open_shop_with_known_columns();
    INSERT("orders", "id:10, customer_id:1, note:'old', total:5");
    UPDATE("orders", "id:10, note:null");
    replay();
    EXPECT_ORDER("1: 10 null 5");
}

TEST(delete_of_an_unknown_row_is_no_error)
{
    open_shop();
    DELETE("orders", "id:10");
    replay();
    expect_no_rows("orders");
    expect_count("orders", "ignored", 1);
}

TEST(update_of_an_unknown_row_inserts_it)
{
    open_shop_with_known_columns();
    UPDATE("orders", "id:10, customer_id:1, note:null, total:5");
    replay();
    EXPECT_ORDER("1: 10 null 5");
    expect_count("orders", "incomplete", 0);
}

TEST(update_does_not_revive_a_deleted_rows_columns)
{
    open_shop_with_known_columns();
    INSERT("orders", "id:10, customer_id:1, note:'old', total:5");
    DELETE("orders", "id:10");
    UPDATE("orders", "id:10, customer_id:1, total:6");
    replay();
    EXPECT_ORDER("1: 10 null 6");
}

TEST(partial_update_of_an_unknown_row_is_incomplete)
{
    use_goldengate();
    open_shop_with_known_columns();
    UPDATE("orders", "id:10, customer_id:1, total:5");
    replay();
    expect_count("orders", "incomplete", 1);
    expect_json(get_instance("Customer", "1"),
                "{id:1, orders:[{id:10, customer_id:1, total:5, line:[]}]}");
}

TEST(incomplete_row_is_an_orphan_while_its_link_is_unknown)
{
    use_goldengate();
    open_shop_with_known_columns();
    UPDATE("orders", "id:10, total:5");
    replay();
    expect_count("orders", "orphans", 1);
    expect_count("orders", "incomplete", 1);
    UPDATE("orders", "id:10, customer_id:1");
    replay();
    EXPECT_ORDER("1: 10 null 5");
    expect_count("orders", "incomplete", 1);
}

TEST(incomplete_row_is_no_longer_counted_once_filled_or_deleted)
{
    use_goldengate();
    open_shop_with_known_columns();
    UPDATE("orders", "id:10, total:5");
    UPDATE("orders", "id:11, total:5");
    UPDATE("orders", "id:10, customer_id:1, note:'late'");
    DELETE("orders", "id:11");
    replay();
    EXPECT_ORDER("1: 10 'late' 5");
    expect_count("orders", "incomplete", 0);
}

TEST(older_insert_fills_only_what_an_incomplete_row_lacks)
{
    use_goldengate();
    open_shop_with_known_columns();
    UPDATE("orders", "id:10, total:6", .at = 200);
    INSERT("orders", "id:10, customer_id:1, note:'old', total:5", .at = 100);
    replay();
    EXPECT_ORDER("1: 10 'old' 6");
    expect_count("orders", "incomplete", 0);
}

TEST(older_insert_fills_a_tables_very_first_row)
{
    use_goldengate();
    open_shop();
    UPDATE("orders", "id:10, customer_id:1, total:6", .at = 200);
    INSERT("orders", "id:10, customer_id:1, note:'old', total:5", .at = 100);
    replay();
    EXPECT_ROWS("orders", "id note total", "1: 10 'old' 6");
}

TEST(older_snapshot_row_does_not_fill_a_column_set_to_null)
{
    open_shop_with_known_columns();
    UPDATE("orders", "id:10, note:null", .at = 200);
    SNAPSHOT("orders", "id:10, customer_id:1, note:'old', total:5", .at = 100);
    replay();
    EXPECT_ORDER("1: 10 null 5");
}

TEST(filling_does_not_lower_the_rows_position)
{
    open_shop_with_known_columns();
    UPDATE("orders", "id:10, total:7", .at = 300);
    INSERT("orders", "id:10, customer_id:1, note:'old', total:5", .at = 100);
    UPDATE("orders", "id:10, total:6", .at = 200);
    replay();
    EXPECT_ORDER("1: 10 'old' 7");
}
