/* GoldenGate's row format, and its flags for columns that were not in the trail. */
#include "scenario.h"

static void send_operation(char op, int position, const char *members)
{
    SEND_RECORD("trail",
                .value = strict_json(format(
                    "{table:'PUBLIC.ORDERS', op_type:'%c', op_ts:'2026-01-01 00:00:00.000000', "
                    "current_ts:'2026-01-01T00:00:01.000000', pos:'%020d', primary_keys:['ID'], "
                    "tokens:{R:'x'}%s%s}",
                    op, position, *members ? ", " : "", members)));
}

TEST(columns_beside_the_metadata_are_the_row)
{
    open_shop();
    send_operation('I', 1, "ID:10, CUSTOMER_ID:1, POS:'till'");
    replay();
    expect_json(json_object_get(get_instance("Customer", "1"), "orders"),
                "[{id:10, customer_id:1, POS:'till', line:[]}]");
}

TEST(update_merges_and_a_resent_one_is_stale)
{
    open_shop();
    send_operation('I', 1, "ID:10, CUSTOMER_ID:1, NOTE:'a'");
    send_operation('U', 3, "ID:10, CUSTOMER_ID:2");
    send_operation('U', 2, "ID:10, NOTE:'old'");
    replay();
    EXPECT_ROWS("orders", "id NOTE", "2: 10 'a'");
}

TEST(delete_and_truncate_remove_rows)
{
    open_shop();
    send_operation('I', 1, "ID:10, CUSTOMER_ID:1");
    send_operation('I', 2, "ID:11, CUSTOMER_ID:1");
    send_operation('D', 3, "ID:10");
    replay();
    EXPECT_ROWS("orders", "id", "1: 11");
    send_operation('T', 4, "");
    replay();
    expect_no_rows("orders");
}

TEST(missing_flag_tells_an_unsent_column_from_a_null)
{
    open_shop();
    const char *update =
        "CUSTOMER_ID:null, CUSTOMER_ID_isMissing:true, NOTE:null, NOTE_isMissing:false";
    send_operation('I', 1, "ID:10, CUSTOMER_ID:1, NOTE:'a'");
    send_operation('I', 2, "ID:11, CUSTOMER_ID:1, NOTE:'a'");
    send_operation('U', 3, format("ID:10, %s", update));
    send_operation('U', 4, format("after:{ID:11, %s}", update));
    replay();
    EXPECT_ROWS("orders", "id NOTE NOTE_isMissing", "1: 10 null null", "1: 11 null null");
}

TEST(insert_without_a_row_is_a_dead_letter)
{
    open_shop();
    send_operation('I', 1, "");
    send_operation('I', 2, "after:null, ID:10, CUSTOMER_ID:1");
    replay_with_dead_letters(2);
    expect_no_rows("orders");
}
