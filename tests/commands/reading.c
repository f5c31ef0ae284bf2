/* The store as readers see it: get, dump, status and a stock SQLite client. */
#include <string.h>

#include "scenario.h"

static void fill_shop(void)
{
    open_shop();
    INSERT("orders", "id:10, customer_id:1");
    INSERT("orders", "id:9, customer_id:1");
    INSERT("orders", "id:30, customer_id:3");
    INSERT("line", "id:101, order_id:10, product_id:7");
    INSERT("line", "id:100, order_id:10, product_id:7");
    INSERT("product", "id:7");
    replay();
}

TEST(get_nests_each_child_table_under_its_parent_row)
{
    fill_shop();
    expect_json(get_instance("Customer", "1"),
                "{id:1, orders:[{id:9, customer_id:1, line:[]}, {id:10, customer_id:1, line:["
                "{id:100, order_id:10, product_id:7, product:[{id:7}]},"
                "{id:101, order_id:10, product_id:7, product:[{id:7}]}]}]}");
    expect_json(get_instance("Customer", "2"), "{id:2, orders:[]}");
}

/* Inserts the keys backwards. */
static void expect_key_order(const char *const *sorted)
{
    write_customer_staging("<table name='customer' key='id'><table name='item' key='a b'>"
                           "<link column='c' parent='id'/></table></table>");
    INSERT("customer", "id:1");
    lines keys = lines_of(sorted);
    const char *expected = "";
    for (size_t i = keys.count; i-- > 0;) {
        INSERT("item", format("%s,c:1", keys.items[i]), .key = keys.items[i]);
        expected = format(",{%s,c:1}%s", keys.items[i], expected);
    }
    replay();
    expect_json(get_instance("Customer", "1"), format("{id:1, item:[%s]}", expected + 1));
}

TEST(get_gives_rows_in_key_order)
{
    expect_key_order(
        WORDS("a:-20,b:'x'", "a:-3,b:'x'", "a:2,b:'ab'", "a:2,b:'b'", "a:10,b:'a'", "a:300,b:'a'"));
}

TEST(get_orders_fractional_keys_as_numbers)
{
    expect_key_order(WORDS("a:2,b:0", "a:2.5,b:0", "a:10,b:0", "a:10.5,b:0"));
}

TEST(dump_line_has_lu_iid_table_and_row)
{
    write_shop_staging();
    INSERT("customer", "id:7, note:'a'");
    replay();
    expect_json(parse_json(join(dump_lines(), "\n")),
                "{lu:'Customer', iid:'7', table:'customer', row:{id:7, note:'a'}}");
}

TEST(status_counts_per_table_and_partition)
{
    fill_shop();
    expect_total("format", 1);
    expect_total("messages", 8);
    expect_total("instances", 2);
    expect_total("dead_letters", 0);
    expect_json(
        table_status(store_status(), "orders"),
        "{name:'orders', source:'public.orders', rows:2, orphans:1, filtered:0, incomplete:0, "
        "changes:3, stale:0, ignored:0}");
    expect_contains(json_text(store_status()),
                    strict_json("{topic:'shop.public.orders',partition:0,offset:3,lag:null}"));
}

TEST(status_for_people_names_tables_and_topics)
{
    fill_shop();
    const char *report = IIDFINDER(EXIT_DONE, "status", "--store", "store").output;
    expect_contains(report, "Customer");
    expect_contains(report, "orphans");
    expect_contains(report, "shop.public.orders");
}

TEST(sqlite_client_reads_each_table_by_name)
{
    fill_shop();
    expect_text(query("SELECT _iid, typeof(_iid), id, customer_id FROM orders ORDER BY id"),
                "1|text|9|1\n1|text|10|1");
    expect_text(query("SELECT _iid, id FROM \"Customer.product\""), "1|7");
    expect_text(query("SELECT count(*) FROM orders JOIN line ON order_id = orders.id"), "2");
    expect_text(query("PRAGMA integrity_check"), "ok");
}

TEST(bare_table_name_is_the_first_lu_that_has_it)
{
    write_staging("<lu name='ById'><table name='customer' key='id'/></lu>"
                  "<lu name='ByCode'><table name='customer' key='id' iid='code'/></lu>");
    INSERT("customer", "id:1, code:'A'");
    replay();
    expect_text(query("SELECT _iid FROM customer"), "1");
    expect_text(query("SELECT _iid FROM \"ByCode.customer\""), "A");
}

TEST(column_names_need_not_be_sql_identifiers)
{
    write_shop_staging();
    INSERT("customer", "id:1, select:2, 'unit \\\"price\\\"':3");
    replay();
    expect_text(query("SELECT \"select\", \"unit \"\"price\"\"\" FROM customer"), "2|3");
}

TEST(reading_one_instance_never_scans_a_table)
{
    write_customer_staging("<table name='customer' key='id'><table name='orders' key='id'>"
                           "<link column='customer_id' parent='id'/>"
                           "<table name='line' key='order_id n' stored='false'>"
                           "<link column='order_id' parent='id'/></table></table></table>");
    INSERT("customer", "id:1");
    INSERT("orders", "id:10, customer_id:1");
    INSERT("line", "order_id:10, n:1");
    replay();
    const char *tables[] = {"customer", "orders", "line"};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const char *select = format("SELECT * FROM %s WHERE _iid = '1'", tables[i]);
        assert_string_not_equal(query(select), "");
        const char *plan = query(format("EXPLAIN QUERY PLAN %s", select));
        expect_contains(plan, "SEARCH");
        if (strstr(plan, "SCAN") || strstr(plan, "AUTOMATIC"))
            fail_with("%s\n%s", select, plan);
    }
}
