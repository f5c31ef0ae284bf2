/* Each Debezium connector's position, in the cases that its own log makes special. */
#include "scenario.h"

/* All in one second, so that only positions can order them. */
static void send_note(char op, const char *note, const char *position)
{
    SEND(.op = op, .table = "customer", .after = format("id:1, note:'%s'", note), .second = 1,
         .position = position);
}

static void expect_later_wins_when_resent(const char *earlier, const char *later)
{
    write_shop_staging();
    send_note('u', "earlier", earlier);
    send_note('u', "later", later);
    send_note('u', "resent", earlier);
    replay();
    EXPECT_ROWS("customer", "note", "1: 'later'");
    expect_count("customer", "stale", 1);
}

TEST(mysql_file_number_is_not_confused_by_digits_in_its_name)
{
    expect_later_wins_when_resent("file:'db9-bin.000009', pos:4294967400, row:3, gtid:null",
                                  "file:'db9-bin.000010', pos:4, row:0, gtid:null");
}

TEST(oracle_scn_needs_no_commit_scn)
{
    expect_later_wins_when_resent("scn:'281474976710655', commit_scn:null, lcr_position:null",
                                  "scn:'281474976710656', commit_scn:null, lcr_position:null");
}

TEST(sql_server_commit_outranks_change)
{
    expect_later_wins_when_resent("commit_lsn:'00000027:00000ac0:0007', "
                                  "change_lsn:'00000027:00000ac0:0006', event_serial_no:2",
                                  "commit_lsn:'00000027:00000AC8:0001', "
                                  "change_lsn:'00000027:00000758:0002', event_serial_no:1");
}

TEST(sql_server_snapshot_has_only_a_commit)
{
    write_shop_staging();
    send_note('r', "snapshot",
              "commit_lsn:'00000027:00000758:0005', change_lsn:null, event_serial_no:null");
    send_note('u', "streamed",
              "commit_lsn:'00000027:00000758:0005', change_lsn:'00000027:00000758:0003', "
              "event_serial_no:2");
    send_note('r', "resent",
              "commit_lsn:'00000027:00000758:0005', change_lsn:null, event_serial_no:null");
    replay();
    EXPECT_ROWS("customer", "note", "1: 'streamed'");
}

TEST(oracle_changes_at_one_scn_apply_in_arrival_order)
{
    write_shop_staging();
    send_note('u', "first", "scn:'70', commit_scn:'80', ssn:0");
    send_note('u', "second", "scn:'70', commit_scn:'80', ssn:0");
    replay();
    EXPECT_ROWS("customer", "note", "1: 'second'");
}
