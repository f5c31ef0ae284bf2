/* An instance holds its root row and, level by level, the rows linked to it. */
#include "scenario.h"

static void send_order_tree(void)
{
    INSERT("orders", "id:10, customer_id:1");
    INSERT("line", "id:100, order_id:10, product_id:7");
    INSERT("product", "id:7, label:'bolt'");
}

static void expect_order_tree_in(int iid)
{
    EXPECT_ROWS("orders", "id", format("%d: 10", iid));
    EXPECT_ROWS("line", "id", format("%d: 100", iid));
    EXPECT_ROWS("product", "id", format("%d: 7", iid));
}

static void expect_order_tree_orphaned(void)
{
    const char *tables[] = {"orders", "line", "product"};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        expect_no_rows(tables[i]);
        expect_count(tables[i], "orphans", 1);
    }
}

TEST(instance_holds_only_its_linked_rows)
{
    open_shop();
    INSERT("orders", "id:10, customer_id:1");
    INSERT("orders", "id:11, customer_id:1");
    INSERT("orders", "id:20, customer_id:2");
    INSERT("line", "id:100, order_id:11, product_id:7");
    INSERT("line", "id:200, order_id:20, product_id:8");
    replay();
    EXPECT_ROWS("customer", "id", "1: 1", "2: 2");
    EXPECT_ROWS("orders", "id", "1: 10", "1: 11", "2: 20");
    EXPECT_ROWS("line", "id", "1: 100", "2: 200");
}

TEST(order_of_topics_does_not_matter)
{
    write_shop_staging();
    INSERT("customer", "id:1");
    send_order_tree();
    lines sent = take_sent();
    while (next_permutation(sent)) {
    }
    do {
        write_file("capture.jsonl", join(sent, "\n"));
        IIDFINDER(EXIT_DONE, "replay", ON_STORE, "--batch-messages=2", "capture.jsonl");
        expect_number("rows", (long)dump_lines().count, 4);
        discard_store();
    } while (next_permutation(sent));
}

TEST(null_equals_nothing)
{
    write_customer_staging("<table name='customer' key='id'><table name='offer' key='id'>"
                           "<link column='region' parent='region'/></table></table>");
    INSERT("customer", "id:1, region:null");
    INSERT("customer", "id:2, region:'null'");
    INSERT("customer", "id:3, region:''");
    INSERT("offer", "id:5, region:null");
    INSERT("offer", "id:6, region:''");
    replay();
    EXPECT_ROWS("offer", "id", "3: 6");
    expect_count("offer", "orphans", 1);
}

TEST(every_column_of_a_link_must_match)
{
    write_customer_staging("<table name='customer' key='id'><table name='offer' key='id'>"
                           "<link column='a' parent='x'/><link column='b' parent='y'/>"
                           "</table></table>");
    INSERT("customer", "id:1, x:1, y:23");
    INSERT("offer", "id:5, a:1, b:23");
    INSERT("offer", "id:6, a:12, b:3");
    INSERT("offer", "id:7, a:1, b:null");
    INSERT("offer", "id:8, a:23, b:1");
    replay();
    EXPECT_ROWS("offer", "id", "1: 5");
}

TEST(early_child_waits_and_joins_with_its_subtree)
{
    write_shop_staging();
    send_order_tree();
    replay();
    expect_order_tree_orphaned();
    INSERT("customer", "id:1");
    replay();
    expect_order_tree_in(1);
    expect_count("line", "orphans", 0);
}

TEST(changed_link_moves_the_subtree)
{
    open_shop();
    send_order_tree();
    UPDATE("orders", "id:10, customer_id:2");
    replay();
    expect_order_tree_in(2);
}

TEST(link_set_to_null_orphans_the_subtree)
{
    open_shop();
    send_order_tree();
    UPDATE("orders", "id:10, customer_id:null");
    replay();
    expect_order_tree_orphaned();
}

TEST(changed_key_relinks_the_children)
{
    use_goldengate();
    open_shop();
    send_order_tree();
    INSERT("line", "id:110, order_id:11, product_id:null");
    UPDATE("orders", "id:11", .before = "id:10");
    replay();
    EXPECT_ROWS("line", "id", "1: 110");
    expect_no_rows("product");
}

TEST(changed_root_key_renames_the_instance)
{
    use_goldengate();
    open_shop();
    INSERT("orders", "id:10, customer_id:1");
    INSERT("orders", "id:30, customer_id:3");
    UPDATE("customer", "id:3", .before = "id:1");
    replay();
    EXPECT_ROWS("customer", "id", "2: 2", "3: 3");
    EXPECT_ROWS("orders", "id", "3: 30");
}

TEST(changed_parent_column_relinks_the_children)
{
    open_shop();
    send_order_tree();
    INSERT("product", "id:8, label:'nut'");
    UPDATE("line", "id:100, order_id:10, product_id:8");
    replay();
    EXPECT_ROWS("product", "id", "1: 8");
    expect_count("product", "orphans", 1);
}

TEST(deleted_parent_leaves_orphans_that_return_with_it)
{
    open_shop();
    send_order_tree();
    DELETE("customer", "id:1");
    replay();
    expect_order_tree_orphaned();
    INSERT("customer", "id:1");
    replay();
    expect_order_tree_in(1);
}

TEST(deleted_orphan_does_not_return)
{
    open_shop();
    send_order_tree();
    DELETE("orders", "id:10");
    DELETE("line", "id:100");
    INSERT("orders", "id:10, customer_id:1");
    replay();
    EXPECT_ROWS("orders", "id", "1: 10");
    expect_no_rows("line");
    expect_count("line", "orphans", 0);
}

TEST(orphans_do_not_expire_by_default)
{
    const long ten_years = 10L * 365 * 24 * 3600;
    write_shop_staging();
    send_order_tree();
    INSERT("customer", "id:2", .at = ten_years);
    INSERT("customer", "id:1", .at = ten_years + 1);
    expect_exit(replay_with(WORDS("--remember-deletes=1ms")), EXIT_DONE);
    expect_order_tree_in(1);
}

TEST(instance_exists_while_its_root_row_does)
{
    open_shop();
    send_order_tree();
    replay();
    expect_total("instances", 2);
    DELETE("customer", "id:1");
    replay();
    expect_total("instances", 1);
    IIDFINDER(EXIT_NO_INSTANCE, "get", "--store", "store", "Customer", "1");
}

static long duplicate_roots(void)
{
    const json_t *units = json_object_get(store_status(), "lus");
    return integer_member(json_array_get(units, 0), "duplicate_roots");
}

TEST(second_root_row_with_the_same_iid_is_reported)
{
    write_customer_staging("<table name='customer' key='id' iid='code'/>");
    INSERT("customer", "id:1, code:'A'");
    INSERT("customer", "id:2, code:'A'");
    replay();
    expect_total("instances", 1);
    expect_number("duplicate roots", duplicate_roots(), 1);
    DELETE("customer", "id:1");
    replay();
    expect_number("duplicate roots", duplicate_roots(), 0);
    EXPECT_ROWS("customer", "id", "A: 2");
}

TEST(shared_row_is_in_every_instance_that_links_to_it)
{
    open_shop();
    send_order_tree();
    INSERT("orders", "id:20, customer_id:2");
    INSERT("line", "id:200, order_id:20, product_id:7");
    UPDATE("product", "id:7, label:'screw'");
    replay();
    EXPECT_ROWS("product", "id label", "1: 7 'screw'", "2: 7 'screw'");
    expect_count("product", "rows", 1);
}

TEST(shared_row_stays_once_until_its_last_parent_goes)
{
    open_shop();
    send_order_tree();
    INSERT("line", "id:101, order_id:10, product_id:7");
    replay();
    EXPECT_ROWS("product", "id", "1: 7");
    DELETE("line", "id:100");
    replay();
    EXPECT_ROWS("product", "id", "1: 7");
    DELETE("line", "id:101");
    replay();
    expect_no_rows("product");
}
