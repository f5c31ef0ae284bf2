/* Decisions gate the sync, never the changes. */
#include "project.h"

#define GATED(sql) .shared = COUNTER("fn") DECISION("fnGate", sql), .orders = ENRICHMENT("fn")
#define IS_BUSINESS "SELECT kind = 'business' FROM customer"

TEST(no_holds_the_work_until_a_change_to_any_table_turns_it)
{
    PROJECT(GATED("SELECT count(*) FROM note"), .lu = "sync='decision' decision='fnGate'");
    replay_customers();
    EXPECT_ROWS("orders", "id", "1: 10", "2: 20");
    expect_runs("1", "fn", 0);
    expect_state("1", "held", "enrichment fn on orders, by fnGate");
    expect_json(sync_totals(),
                "{due:0, held:2, skipped:0, failed:0, waiting:0, stale:0, reasons:[{state:'held',"
                " reason:'enrichment fn on orders, by fnGate', instances:2, example:'1'}]}");
    expect_contains(IIDFINDER(EXIT_DONE, "status", "--store", "store").output,
                    "2 held (such as 1)");
    INSERT("note", "id:1, customer_id:1");
    replay();
    expect_runs("1", "fn", 1);
    expect_state("1", "current", NULL);
    expect_runs("2", "fn", 0);
}

TEST(zero_null_false_and_no_row_are_no)
{
    static const struct {
        const char *sql;
        long runs;
    } cases[] = {{"0", 0}, {"NULL", 0}, {"1 WHERE 0", 0}, {"'false'", 0}, {"0.0", 0},
                 {"1", 1}, {"-2", 1},   {"0.5", 1},       {"'true'", 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        PROJECT(.shared = format(COUNTER("fn") DECISION("fnGate", "SELECT %s"), cases[i].sql),
                .lu = "decision='fnGate'", .orders = ENRICHMENT("fn"));
        replay_customers();
        expect_number(cases[i].sql, count_runs("1", "fn"), cases[i].runs);
        discard_store();
    }
}

TEST(other_text_fails_the_sync)
{
    PROJECT(GATED("SELECT kind FROM customer"), .lu = "decision='fnGate'");
    replay_customers();
    expect_state("1", "failed", "fnGate");
}

#define ONE(attributes) POPULATION(attributes, "SELECT 1 AS a")

TEST(nearest_attribute_holds_and_all_that_it_lists_must_agree)
{
    PROJECT(.shared = COUNTER("fnRoot") COUNTER("fnOrders") DECISION("fnNo", "SELECT 0")
                DECISION("fnYes", "SELECT 1") DECISION("fnBusiness", IS_BUSINESS),
            .lu = "decision='fnNo'", .customer = ENRICHMENT("fnRoot"),
            .on_orders = "decision='fnYes fnBusiness'", .orders = ENRICHMENT("fnOrders"),
            .rest = LOCAL("lifted", "decision='fnNo'", ONE("decision='fnYes'"))
                LOCAL("refused", "decision='fnYes'", ONE("decision='fnNo'")));
    replay_customers();
    EXPECT_ROWS("runs", "name", "2: 'fnOrders'");
    EXPECT_ROWS("lifted", "a", "1: 1", "2: 1");
    expect_text(query("SELECT count(*) FROM refused"), "0");
}

TEST(table_follows_its_lu_not_its_parent)
{
    write_staging(COUNTER("fn") DECISION(
        "fnNo", "SELECT 0") "<lu name='Customer'><table name='customer' key='id' decision='fnNo'>"
                            "<table name='orders' key='id'><link column='customer_id' "
                            "parent='id'/>" ENRICHMENT(
                                "fn") "</table></table><localTable name='runs'><column "
                                      "name='name'/></localTable></lu>");
    replay_customers();
    expect_runs("1", "fn", 1);
}

TEST(decision_is_asked_once_unless_it_varies_by_table)
{
    PROJECT(.shared = DECISION("fnOnce", "SELECT log('once')")
                DECISION("fnEach", "SELECT log('for', table_name())"),
            .lu = "decision='fnOnce fnEach'",
            .rest = LOCAL("t", "", ONE("")) LOCAL("u", "", ONE("")));
    INSERT("customer", "id:1");
    const char *log = REPLAY(NULL).errors;
    expect_number("times asked", count_occurrences(log, "Customer 1: once"), 1);
    expect_contains(log, "for t\n");
    expect_contains(log, "for u\n");
}

TEST(decision_is_asked_again_when_what_it_reads_changes_meanwhile)
{
    PROJECT(.shared = DECISION("fnEmpty", "SELECT count(*) = 0 FROM t"),
            .rest = LOCAL("t", "decision='fnEmpty'", ONE("name='first'") ONE("name='second'")));
    replay_customers();
    EXPECT_ROWS("t", "a", "1: 1", "2: 1");
    expect_state("1", "held", "t.second");
}

TEST(built_ins_describe_the_sync)
{
    PROJECT(GATED("SELECT log(typeof(iid()), is_first_sync(), is_structure_changed(), sync_mode(),"
                  " table_name(), environment(), affected('orders'), affected('note'), NULL)"),
            .lu = "decision='fnGate'");
    expect_contains(replay_customers().errors,
                    "Customer 1: integer 1 0 ON orders production 1 0 NULL\n");
    INSERT("note", "id:1, customer_id:1");
    expect_contains(REPLAY("--sync-mode=force").errors,
                    "Customer 1: integer 0 0 FORCE orders production 0 1 NULL\n");
}

TEST(structure_change_is_per_table_and_lasts_until_the_work_has_run)
{
    for (int version = 1; version <= 2; version++) {
        PROJECT(.shared = DECISION("fnGate", "SELECT is_first_sync() OR is_structure_changed()"),
                .lu = "decision='fnGate'",
                .rest = format(
                    LOCAL("edited", "", POPULATION("", "SELECT count(*) AS a, %d AS b FROM orders"))
                        LOCAL("same", "", POPULATION("", "SELECT count(*) AS a FROM orders")),
                    version));
        INSERT("orders", format("id:%d, customer_id:1", version));
        INSERT("customer", "id:1");
        REPLAY("--sync-mode=off");
        replay();
    }
    INSERT("orders", "id:3, customer_id:1");
    replay();
    EXPECT_ROWS("edited", "a b", "1: 2 2");
    EXPECT_ROWS("same", "a", "1: 1");
}

TEST(edited_decision_is_asked_with_no_message)
{
    PROJECT(GATED("SELECT 0"), .lu = "decision='fnGate'");
    replay_customers();
    PROJECT(GATED(IS_BUSINESS), .lu = "decision='fnGate'");
    replay();
    EXPECT_ROWS("runs", "name", "2: 'fn'");
}

TEST(force_runs_everything_but_what_a_decision_refuses)
{
    PROJECT(GATED(IS_BUSINESS), .lu = "sync='none' decision='fnGate'");
    replay_customers();
    SYNC(EXIT_DONE, "--all", "--mode=force");
    EXPECT_ROWS("runs", "name", "2: 'fn'", "2: 'fn'");
}

TEST(source_gate_holds_back_nothing_but_reads_of_a_source)
{
    PROJECT(.shared = COUNTER("fn") "<global name='EXTRACT_FROM_SOURCE_IND' value='false'/>",
            .lu = "decision='fnIIDFCheckExtractFromSourceInd'", .orders = ENRICHMENT("fn"));
    replay_customers();
    UPDATE("orders", "id:10, total:6");
    replay();
    expect_runs("1", "fn", 2);
}

TEST(skip_sync_rolls_back_and_is_retried_with_no_change_to_the_instance)
{
    PROJECT(.shared = "<reference name='shift' key='id'><column name='busy'/></reference>" COUNTER(
                "fnEarly") COUNTER("fnLate")
                DECISION("fnGate", "SELECT iif(busy, skip_sync(), 1) FROM shift"),
            .lu = "retry='50ms'", .customer = ENRICHMENT("fnEarly"),
            .on_orders = "decision='fnGate'", .orders = ENRICHMENT("fnLate"));
    process *consumer = start_consumer(NULL);
    INSERT("shift", "id:1, busy:1");
    send_customers();
    feed(consumer);
    WAIT_UNTIL(has_state("1", "skipped"));
    expect_run_order("1", "");
    assert_true(integer_member(sync_member("1"), "retry_at_ms") > 0);
    expect_contains(json_text(sync_member("1")), "orders");
    UPDATE("shift", "id:1, busy:0");
    feed(consumer);
    WAIT_UNTIL(has_state("1", "current"));
    expect_run_order("1", "fnEarly fnLate");
    expect_exit(process_finish(consumer), EXIT_DONE);
}

TEST(skip_sync_in_a_called_function_is_no_failure_and_lets_replay_end)
{
    PROJECT(.shared = FUNCTION("regular", "fnSkip", "SELECT skip_sync()")
                FUNCTION("enrichment", "fn", NOTE_RUN("fn") "SELECT fnSkip()")
                    FUNCTION("event", "fnFailed", NOTE_RUN("failed")),
            .lu = "retry='1ms'", .orders = ENRICHMENT("fn"),
            .rest = "<event on='failed' function='fnFailed'/>");
    replay_customers();
    expect_state("1", "skipped", "skip_sync()");
    expect_run_order("1", "");
}
