/* A null value deletes by key, unless it only follows the delete that it belongs to. */
#include "scenario.h"

/* Order 10 is deleted in partition 0 and comes back in partition 1. */
static void delete_and_insert_again(void)
{
    open_shop();
    INSERT("orders", "id:10, customer_id:1");
    DELETE("orders", "id:10");
    INSERT("orders", "id:10, customer_id:2", .partition = 1);
}

static void expect_tombstone_ignored(void)
{
    replay();
    EXPECT_ROWS("orders", "id", "2: 10");
    expect_count("orders", "ignored", 1);
}

TEST(tombstone_deletes_by_message_key)
{
    open_shop();
    INSERT("orders", "id:10, customer_id:1");
    INSERT("orders", "id:11, customer_id:1");
    TOMBSTONE("orders", "id:10");
    replay();
    EXPECT_ROWS("orders", "id", "1: 11");
}

TEST(tombstone_key_may_be_wrapped_in_a_schema)
{
    open_shop();
    TOMBSTONE("customer", "schema:{type:'struct', fields:[{field:'id', type:'bytes', "
                          "name:'org.apache.kafka.connect.data.Decimal', parameters:{scale:'0'}}]},"
                          "payload:{id:'Ag=='}");
    replay();
    EXPECT_ROWS("customer", "id", "1: 1");
}

TEST(tombstone_just_after_its_delete_is_ignored)
{
    delete_and_insert_again();
    TOMBSTONE("orders", "id:10");
    expect_tombstone_ignored();
}

TEST(tombstone_after_its_delete_is_ignored_across_a_restart)
{
    delete_and_insert_again();
    replay();
    TOMBSTONE("orders", "id:10");
    expect_tombstone_ignored();
}

TEST(tombstone_and_delete_keys_are_compared_as_values)
{
    delete_and_insert_again();
    TOMBSTONE("orders", " ID: '10' ");
    expect_tombstone_ignored();
}

TEST(tombstone_after_a_stale_delete_is_ignored)
{
    open_shop();
    INSERT("orders", "id:10, customer_id:2", .at = 200);
    DELETE("orders", "id:10", .at = 100);
    TOMBSTONE("orders", "id:10");
    expect_tombstone_ignored();
}

TEST(tombstone_after_the_delete_of_another_key_deletes)
{
    delete_and_insert_again();
    DELETE("orders", "id:11");
    TOMBSTONE("orders", "id:10");
    replay();
    expect_no_rows("orders");
}

TEST(tombstone_deletes_when_another_message_came_after_the_delete)
{
    delete_and_insert_again();
    INSERT("orders", "id:11, customer_id:1");
    TOMBSTONE("orders", "id:10");
    replay();
    EXPECT_ROWS("orders", "id", "1: 11");
}

TEST(tombstone_deletes_when_the_delete_was_in_another_partition)
{
    delete_and_insert_again();
    TOMBSTONE("orders", "id:10", .partition = 2);
    replay();
    expect_no_rows("orders");
}

TEST(delete_without_images_uses_the_message_key)
{
    open_shop();
    DELETE("customer", NULL, .key = "id:2");
    replay();
    EXPECT_ROWS("customer", "id", "1: 1");
}
