/* Globals in each scope, and the three ways to set one. */
#include "project.h"

#define SHOW(name) LOCAL("t", "", POPULATION("", "SELECT global('" name "') AS a"))

TEST(values_have_types)
{
    PROJECT(.shared = "<global name='A' value='true'/><global name='B' value='2.5'/>"
                      "<global name='C' value='007'/><global name='D'/>");
    replay_customers();
    const char *sql =
        "SELECT global('A') AS a, global('B') AS b, global('c') AS c, global('D') AS d";
    expect_json(parse_json(run_query(EXIT_DONE, "1", sql).output), "{a:1, b:2.5, c:'007', d:null}");
}

TEST(environment_overrides_a_value_and_stays_as_last_given)
{
    PROJECT(.shared =
                "<global name='V' value='prod'/><global name='V' value='dev' environment='dev'/>",
            .rest = SHOW("V"));
    replay_customers();
    EXPECT_ROWS("t", "a", "1: 'prod'", "2: 'prod'");
    REPLAY("--environment=dev");
    INSERT("customer", "id:3");
    replay();
    EXPECT_ROWS("t", "a", "1: 'dev'", "2: 'dev'", "3: 'dev'");
}

TEST(new_project_value_makes_only_its_readers_due)
{
    for (int value = 1; value <= 2; value++) {
        PROJECT(.shared = format("<global name='V' value='%d'/>" COUNTER("fn"), value),
                .orders = ENRICHMENT("fn"), .rest = SHOW("V"));
        INSERT("customer", "id:1");
        replay();
        EXPECT_ROWS("t", "a", format("1: %d", value));
    }
    expect_runs("1", "fn", 1);
}

TEST(instance_scope_is_kept_and_sync_scope_starts_again)
{
    PROJECT(.shared =
                "<global name='KEPT' scope='instance' value='0'/><global name='FRESH' scope='sync' "
                "value='0'/>" FUNCTION(
                    "enrichment", "fn",
                    "INSERT INTO runs VALUES (set_global('KEPT', global('KEPT') + 1) || '/' ||"
                    " set_global('FRESH', global('FRESH') + 1))"),
            .orders = ENRICHMENT("fn"));
    replay_customers();
    UPDATE("orders", "id:10, total:6");
    replay();
    expect_run_order("1", "1/1 2/1");
    expect_run_order("2", "1/1");
    DELETE("customer", "id:1");
    replay();
    INSERT("customer", "id:1");
    replay();
    expect_run_order("1", "1/1");
}

TEST(setting_runs_before_the_decision_that_reads_it_and_a_change_asks_it_again)
{
    PROJECT(.shared = "<global name='PAID' scope='instance'/>" DECISION("fnPaid",
                                                                        "SELECT global('PAID')"),
            .rest = LOCAL("gated", "decision='fnPaid'", POPULATION("", "SELECT 1 AS a"))
                LOCAL("later", "", "<set global='PAID'>SELECT status = 'paid' FROM orders</set>"));
    replay_customers();
    UPDATE("orders", "id:20, status:'paid'");
    replay();
    EXPECT_ROWS("gated", "a", "2: 1");
}

TEST(affected_global_is_true_only_in_a_sync_that_its_table_started)
{
    PROJECT(.shared = "<global name='ORDERED' scope='sync' value='false'/>" FUNCTION(
                "enrichment", "fn", "INSERT INTO runs VALUES ('ordered=' || global('ORDERED'))"),
            .customer = ENRICHMENT("fn"), .on_orders = "affectedGlobal='ORDERED'");
    replay_customers();
    UPDATE("customer", "id:1, kind:'business'");
    replay();
    UPDATE("orders", "id:10, total:6");
    replay();
    expect_run_order("1", "ordered=1 ordered=0 ordered=1");
}
