/* Source positions and timestamps decide which of two changes to a key stands. */
#include "scenario.h"

#define FIRST "id:1, note:'first'"
#define SECOND "id:1, note:'second'"

static void expect_second_applied(void)
{
    write_shop_staging();
    replay();
    EXPECT_ROWS("customer", "note", "1: 'second'");
    expect_count("customer", "stale", 0);
}

static void expect_second_stale(void)
{
    write_shop_staging();
    replay();
    EXPECT_ROWS("customer", "note", "1: 'first'");
    expect_count("customer", "stale", 1);
}

TEST(lower_position_with_an_earlier_timestamp_is_stale)
{
    INSERT("customer", FIRST, .at = 200);
    UPDATE("customer", SECOND, .at = 100);
    expect_second_stale();
}

TEST(lower_position_with_the_same_timestamp_is_stale)
{
    INSERT("customer", FIRST, .at = 200);
    UPDATE("customer", SECOND, .at = 100, .second = 200);
    expect_second_stale();
}

TEST(delete_can_be_stale)
{
    INSERT("customer", FIRST, .at = 200);
    DELETE("customer", "id:1", .at = 100);
    expect_second_stale();
}

TEST(change_older_than_a_delete_is_stale)
{
    write_shop_staging();
    INSERT("customer", FIRST, .at = 100);
    DELETE("customer", "id:1", .at = 300);
    TOMBSTONE("customer", "id:1");
    UPDATE("customer", SECOND, .at = 200);
    replay();
    expect_no_rows("customer");
    expect_count("customer", "stale", 1);
}

TEST(delete_of_an_unknown_row_is_remembered_too)
{
    write_shop_staging();
    DELETE("customer", "id:1", .at = 200);
    INSERT("customer", FIRST, .at = 100, .partition = 1);
    replay();
    expect_no_rows("customer");
}

TEST(positions_are_judged_per_key)
{
    INSERT("orders", "id:1, customer_id:1", .at = 300);
    DELETE("customer", "id:2", .at = 200);
    INSERT("customer", SECOND, .at = 100);
    expect_second_applied();
}

TEST(lower_position_with_a_later_timestamp_is_a_reset_and_applies)
{
    INSERT("customer", FIRST, .at = 200);
    UPDATE("customer", SECOND, .at = 100, .second = 201);
    expect_second_applied();
}

TEST(higher_position_applies_whatever_its_timestamp)
{
    INSERT("customer", FIRST, .at = 100);
    UPDATE("customer", SECOND, .at = 200, .second = 50);
    expect_second_applied();
}

TEST(equal_positions_apply_in_arrival_order)
{
    INSERT("customer", FIRST, .at = 100);
    UPDATE("customer", SECOND, .at = 100, .second = 50);
    expect_second_applied();
}

TEST(change_without_a_position_applies_in_arrival_order)
{
    INSERT("customer", FIRST, .at = 200);
    UPDATE("customer", SECOND, .position = "lsn:null", .second = 100);
    expect_second_applied();
}

TEST(change_after_one_without_a_position_applies_in_arrival_order)
{
    INSERT("customer", FIRST, .position = "lsn:null", .second = 200);
    UPDATE("customer", SECOND, .at = 100);
    expect_second_applied();
}

TEST(snapshot_row_can_be_stale)
{
    INSERT("customer", FIRST, .at = 200);
    SNAPSHOT("customer", SECOND, .at = 100);
    expect_second_stale();
}

TEST(streamed_change_applies_over_a_snapshot_row_of_its_own_partition)
{
    SNAPSHOT("customer", FIRST, .at = 200);
    UPDATE("customer", SECOND, .at = 100);
    expect_second_applied();
}

TEST(earlier_change_from_another_partition_is_stale_against_a_snapshot_row)
{
    SNAPSHOT("customer", FIRST, .at = 200);
    UPDATE("customer", SECOND, .at = 100, .partition = 1);
    expect_second_stale();
}

TEST(change_that_is_not_earlier_applies_over_a_snapshot_row_of_another_partition)
{
    SNAPSHOT("customer", FIRST, .at = 200);
    UPDATE("customer", SECOND, .at = 100, .second = 200, .partition = 1);
    expect_second_applied();
}

TEST(deleted_keys_are_remembered_for_days_by_default)
{
    const long six_days = 6L * 24 * 3600;
    write_shop_staging();
    DELETE("customer", "id:1", .at = 200);
    INSERT("customer", "id:2", .at = 200 + six_days);
    replay();
    INSERT("customer", FIRST, .at = 100);
    replay();
    EXPECT_ROWS("customer", "id", "2: 2");
}

TEST(memory_of_deleted_keys_expires_after_the_set_time)
{
    write_shop_staging();
    DELETE("customer", "id:1", .at = 200);
    expect_exit(replay_with(WORDS("--remember-deletes=1ms")), EXIT_DONE);
    INSERT("customer", "id:2", .at = 300);
    expect_exit(replay_with(WORDS("--remember-deletes=1ms")), EXIT_DONE);
    INSERT("customer", FIRST, .at = 100);
    replay();
    EXPECT_ROWS("customer", "id", "1: 1", "2: 2");
}

/* Each list rises, in ways that a comparison as text or by one member would get wrong. */
static void expect_rising(const char *const *positions)
{
    write_shop_staging();
    lines rows = {0};
    for (int id = 0; positions[id + 1]; id++) {
        const char *low = positions[id], *high = positions[id + 1];
        INSERT("customer", format("id:%d, note:'low'", id), .position = low, .second = 1);
        UPDATE("customer", format("id:%d, note:'high'", id), .position = high, .second = 1);
        UPDATE("customer", format("id:%d, note:'low'", id), .position = low, .second = 1);
        lines_add(&rows, format("%d: 'high'", id));
    }
    replay();
    expect_same_lines("customer", dumped_rows("customer", "note"), rows);
}

TEST(postgresql_positions_are_ordered)
{
    expect_rising(WORDS("lsn:9", "lsn:10", "lsn:9007199254740992", "lsn:9007199254740993"));
}

TEST(mysql_positions_are_ordered)
{
    expect_rising(WORDS("connector:'mysql', file:'bin.999999', pos:90, row:9",
                        "connector:'mysql', file:'bin.999999', pos:90, row:10",
                        "connector:'mysql', file:'bin.999999', pos:100, row:0",
                        "connector:'mysql', file:'bin.1000000', pos:4, row:0"));
}

TEST(oracle_positions_are_ordered)
{
    expect_rising(WORDS("connector:'oracle', scn:'9', commit_scn:'99'",
                        "connector:'oracle', scn:'10', commit_scn:'99'",
                        "connector:'oracle', scn:'100', commit_scn:'100'"));
}

TEST(sql_server_positions_are_ordered)
{
    const char *pattern = "connector:'sqlserver', commit_lsn:'0000002a:00000010:%s', "
                          "change_lsn:'0000002a:00000001:%s', event_serial_no:%d";
    expect_rising(WORDS(format(pattern, "0009", "0009", 1), format(pattern, "0009", "0009", 2),
                        format(pattern, "0009", "000a", 1), format(pattern, "000a", "0001", 1)));
}

TEST(goldengate_positions_are_ordered_beyond_64_bits)
{
    use_goldengate();
    expect_rising(WORDS("pos:'00000000000000000009'", "pos:'00018446744073709551615'",
                        "pos:'00018446744073709551616'", "pos:'99999999999999999999999'"));
}

TEST(connector_that_sends_again_changes_nothing)
{
    open_shop();
    for (int round = 0; round < 2; round++) {
        INSERT("orders", "id:10, customer_id:1", .at = 100);
        TRUNCATE("orders", .at = 101);
        INSERT("orders", "id:11, customer_id:1", .at = 102);
        DELETE("orders", "id:11", .at = 103);
        TOMBSTONE("orders", "id:11");
        if (round == 0)
            INSERT("orders", "id:11, customer_id:2", .at = 104);
        replay();
        EXPECT_ROWS("orders", "id", "2: 11");
    }
}

TEST(whole_rows_survive_a_topic_that_gained_partitions)
{
    open_shop();
    UPDATE("orders", "id:10, customer_id:2", .at = 200, .partition = 3);
    INSERT("orders", "id:11, customer_id:2", .at = 201, .partition = 3);
    INSERT("orders", "id:10, customer_id:1", .at = 100);
    INSERT("orders", "id:11, customer_id:1", .at = 101);
    DELETE("orders", "id:11", .at = 102);
    TOMBSTONE("orders", "id:11");
    replay();
    EXPECT_ROWS("orders", "id", "2: 10", "2: 11");
}
