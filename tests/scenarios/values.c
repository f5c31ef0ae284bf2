/* Canonical keys, exact numbers, and types from a schema or from staging.xml. */
#include "scenario.h"

#define DECIMAL_FIELD(name, scale)                                                                 \
    "{field:'" name "', type:'bytes', name:'org.apache.kafka.connect.data.Decimal', "              \
    "parameters:{scale:'" scale "'}}"
#define ID_FIELD "{field:'id', type:'int32'},"

static void write_customer_columns(const char *columns)
{
    write_customer_staging(format("<table name='customer' key='id'>%s</table>", columns));
}

TEST(links_compare_as_canonical_text)
{
    write_shop_staging();
    INSERT("customer", "id:7");
    INSERT("orders", "id:1, customer_id:7.0");
    INSERT("orders", "id:2, customer_id:'7'");
    INSERT("orders", "id:3, customer_id:0.7E1");
    INSERT("orders", "id:4, customer_id:'Arw='",
           .fields = ID_FIELD DECIMAL_FIELD("customer_id", "2"));
    INSERT("orders", "id:5, customer_id:{scale:1, value:'Rg=='}",
           .fields = ID_FIELD "{field:'customer_id', type:'struct', "
                              "name:'io.debezium.data.VariableScaleDecimal'}");
    replay();
    EXPECT_ROWS("orders", "id", "7: 1", "7: 2", "7: 3", "7: 4", "7: 5");
}

TEST(keys_compare_as_canonical_text)
{
    write_shop_staging();
    INSERT("customer", "id:7.0, a:1");
    UPDATE("customer", "id:'7', b:2");
    UPDATE("customer", "id:7, c:3");
    replay();
    EXPECT_ROWS("customer", "a b c", "7: 1 2 3");
}

TEST(text_with_leading_zeros_is_not_a_number)
{
    write_shop_staging();
    INSERT("customer", "id:7");
    INSERT("customer", "id:'007'");
    INSERT("orders", "id:1, customer_id:'007'");
    INSERT("orders", "id:2, customer_id:7");
    replay();
    EXPECT_ROWS("customer", "id", "7: 7", "007: '007'");
    EXPECT_ROWS("orders", "id", "007: 1", "7: 2");
}

TEST(keys_that_a_double_would_confuse_stay_apart)
{
    write_shop_staging();
    INSERT("customer", "id:9007199254740992");
    INSERT("customer", "id:9007199254740993");
    INSERT("customer", "id:18446744073709551616");
    INSERT("customer", "id:18446744073709551617");
    INSERT("orders", "id:1, customer_id:9007199254740993.0");
    INSERT("orders", "id:2, customer_id:'18446744073709551617'");
    replay();
    expect_total("instances", 4);
    EXPECT_ROWS("orders", "id", "9007199254740993: 1", "18446744073709551617: 2");
}

TEST(no_digit_is_lost)
{
    write_shop_staging();
    INSERT("customer", "id:1, n:9223372036854775807");
    INSERT("customer", "id:2, n:-9223372036854775808");
    INSERT("customer", "id:3, n:9223372036854775809");
    INSERT("customer", "id:4, n:0.1");
    INSERT("customer", "id:5, n:0.12345678901234567890123");
    INSERT("customer", "id:6, n:7.0E-4");
    replay();
    EXPECT_ROWS("customer", "n", "1: 9223372036854775807", "2: -9223372036854775808",
                "3: '9223372036854775809'", "4: 0.1", "5: '0.12345678901234567890123'",
                "6: 0.0007");
}

TEST(decimals_decode_with_the_scale_of_their_schema)
{
    const char *fields = ID_FIELD DECIMAL_FIELD("n", "2");
    write_shop_staging();
    INSERT("customer", "id:1, n:'MDk='", .fields = fields);
    INSERT("customer", "id:2, n:'/w=='", .fields = fields);
    INSERT("customer", "id:3, n:'AQAAAAAAAAAAAAAAAA=='", .fields = fields); /* 2 to the 96th */
    INSERT("customer", "id:4, n:12.5", .fields = fields);
    replay();
    EXPECT_ROWS("customer", "n", "1: 123.45", "2: -0.01", "3: '792281625142643375935439503.36'",
                "4: 12.5");
}

TEST(values_keep_their_json_type)
{
    write_customer_columns("");
    INSERT("customer", "id:1, code:'12', flag:true, nothing:null, "
                       "note:'\\u00e9 \\ud83d\\ude42 \\\\ \\\" \\n \\u0001'");
    replay();
    expect_json(get_instance("Customer", "1"), "{id:1, code:'12', flag:true, nothing:null, "
                                               "note:'é 🙂 \\\\ \\\" \\n \\u0001'}");
}

TEST(dates_and_times_of_a_schema_are_iso_text)
{
    write_shop_staging();
    INSERT("customer", "id:1, day:-1, moment:1700000000123456",
           .fields = ID_FIELD "{field:'day', type:'int32', name:'io.debezium.time.Date'},"
                              "{field:'moment', type:'int64', "
                              "name:'io.debezium.time.MicroTimestamp'}");
    replay();
    EXPECT_ROWS("customer", "day moment", "1: '1969-12-31' '2023-11-14T22:13:20.123456'");
}

TEST(declared_column_gives_a_type_where_messages_do_not)
{
    write_customer_columns("<column name='n' type='integer'/><column name='day' type='date'/>"
                           "<column name='moment' type='timestamp' unit='ms'/>");
    INSERT("customer", "id:1, n:'42', day:365, moment:1700000000123");
    replay();
    EXPECT_ROWS("customer", "n day moment", "1: 42 '1971-01-01' '2023-11-14T22:13:20.123'");
}

TEST(declared_decimal_is_digits_unless_it_says_base64)
{
    write_customer_columns("<column name='a' type='decimal' scale='2'/>"
                           "<column name='b' type='decimal' scale='2' encoding='base64'/>");
    /* Valid both as digits and as base64. */
    INSERT("customer", "id:1, a:'1234', b:'1234'");
    replay();
    EXPECT_ROWS("customer", "a b", "1: 1234 -26588.24");
}

TEST(schema_of_a_message_decodes_before_the_declared_type)
{
    write_customer_columns("<column name='n' type='decimal' scale='4' encoding='base64'/>");
    INSERT("customer", "id:1, n:'MDk='", .fields = ID_FIELD DECIMAL_FIELD("n", "2"));
    replay();
    EXPECT_ROWS("customer", "n", "1: 123.45");
}

TEST(undeclared_columns_are_kept_also_when_they_appear_mid_stream)
{
    write_customer_columns("<column name='a' type='integer'/>");
    INSERT("customer", "id:1, a:1, b:2");
    INSERT("customer", "id:2, c:5, b:4, a:3");
    replay();
    EXPECT_ROWS("customer", "a b c", "1: 1 2 null", "2: 3 4 5");
    expect_text(query("SELECT c FROM customer WHERE _iid = '2'"), "5");
}

TEST(row_may_have_more_columns_than_a_sqlite_table)
{
    write_shop_staging();
    lines columns = {0};
    for (int i = 0; i < 2100; i++)
        lines_add(&columns, format(", c%d:%d", i, i));
    INSERT("customer", format("id:1%s", join(columns, "")));
    UPDATE("customer", "id:1, c2098:'changed'");
    replay();
    EXPECT_ROWS("customer", "c0 c1999 c2098 c2099", "1: 0 1999 'changed' 2099");
}

TEST(a_table_of_only_key_columns_shows_them_as_they_were_sent)
{
    write_customer_staging("<table name='customer' key='id'/>");
    INSERT("customer", "id:'4'");
    replay();
    EXPECT_ROWS("customer", "id", "4: '4'");
}
