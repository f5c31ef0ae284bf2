/* Canal's flat messages. */
#include "scenario.h"

static void send_canal(const char *type, bool is_ddl, const char *members)
{
    SEND_RECORD(
        "canal",
        .value = strict_json(format(
            "{database:'public', table:'orders', id:1, es:1700000000000, isDdl:%s, type:'%s', %s}",
            is_ddl ? "true" : "false", type, members)));
}

static void open_with_two_orders(void)
{
    open_shop();
    send_canal(
        "INSERT", false,
        "mysqlType:{id:'int'}, data:[{id:'10', customer_id:'1'}, {id:'11', customer_id:'2'}]");
}

TEST(init_rows_of_the_hosted_service_are_inserts)
{
    open_shop();
    send_canal("INIT", false, "mysqlType:{id:'int'}, data:[{id:'10', customer_id:'1'}]");
    replay();
    EXPECT_ROWS("orders", "id", "1: 10");
}

TEST(each_row_is_paired_with_its_own_old_values)
{
    open_with_two_orders();
    send_canal(
        "UPDATE", false,
        "mysqlType:{id:'int'}, data:[{id:'10', customer_id:'2'}, {id:'12', customer_id:'2'}],"
        "old:[{id:'10', customer_id:'1'}, {id:'11', customer_id:'2'}]");
    replay();
    EXPECT_ROWS("orders", "id", "2: 10", "2: 12");
}

TEST(delete_removes_all_its_rows)
{
    open_with_two_orders();
    send_canal("DELETE", false, "data:[{id:'10'}, {id:'11'}], old:null");
    replay();
    expect_no_rows("orders");
}

TEST(truncate_is_the_only_ddl_that_touches_rows)
{
    open_with_two_orders();
    send_canal("ALTER", true, "data:null, sql:'ALTER TABLE orders ADD note text'");
    send_canal("QUERY", false, "data:null, sql:'UPDATE orders SET id = id'");
    replay();
    EXPECT_ROWS("orders", "id", "1: 10", "2: 11");
    send_canal("TRUNCATE", true, "data:null, sql:'TRUNCATE orders'");
    replay();
    expect_no_rows("orders");
}

TEST(strings_get_the_types_that_mysql_declared)
{
    open_shop();
    send_canal(
        "INSERT", false,
        "mysqlType:{id:'int(11)', customer_id:'BIGINT(20) UNSIGNED', big:'bigint unsigned',"
        " total:'decimal(10,2)', weight:'FLOAT', code:'varchar(5)', tags:'json', spot:'point'},"
        "data:[{id:'10', customer_id:'1', big:'18446744073709551615', total:'5.00',"
        " weight:'0.5', code:'7', tags:'[1]', spot:'1'}]");
    replay();
    EXPECT_ROWS("orders", "id customer_id big weight code tags spot",
                "1: 10 1 '18446744073709551615' 0.5 '7' [1] '1'");
    expect_text(query("SELECT total / 2 FROM orders"), "2.5");
}

TEST(binary_is_one_character_for_each_byte)
{
    write_customer_staging("<table name='orders' key='id'/>");
    const char *types = "mysqlType:{id:'binary(2)', photo:'blob', empty:'varbinary(9)'}";
    send_canal("INSERT", false,
               format("%s, data:[{id:'aé', photo:'\\u0000A\\u0080ÿ', empty:''}]", types));
    send_canal("UPDATE", false, format("%s, data:[{id:'bé'}], old:[{id:'aé'}]", types));
    send_canal("INSERT", false, format("%s, data:[{id:'c', photo:'€'}]", types));
    replay_with_dead_letters(1);
    expect_text(query("SELECT hex(id), hex(photo), quote(empty) FROM orders"), "62E9|004180FF|X''");
}

TEST(bad_row_is_named_and_the_others_apply)
{
    open_shop();
    send_canal("INSERT", false,
               "data:[{id:'10', customer_id:'1'}, {id:'11'}, {id:'12', customer_id:'1'}]");
    replay_with_dead_letters(1);
    EXPECT_ROWS("orders", "id", "1: '10'", "1: '12'");
    expect_contains(query("SELECT reason FROM _dead_letter"), "row 2: ");
}

TEST(malformed_message_is_a_dead_letter)
{
    open_with_two_orders();
    send_canal("DELETE", false, "data:null");
    send_canal("DELETE", false, "data:[{id:'10'}, 11]");
    send_canal("MERGE", false, "data:[{id:'10', customer_id:'2'}]");
    send_canal("UPDATE", false, "data:[{id:'20'}, {id:'21'}], old:[{id:'10'}]");
    replay_with_dead_letters(4);
    EXPECT_ROWS("orders", "id", "1: 10", "2: 11");
}
