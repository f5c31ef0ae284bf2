#include "findings.h"

#define FOR_WORKERS(...) expect_findings(WORDS("--workers"), WORDS(__VA_ARGS__))
#define FUNCTION(type, sql) "<function name='fn' type='" type "'>" sql "</function>"
#define LOCAL(body) "<localTable name='t'><column name='n'/>" body "</localTable>"
#define FILL "INSERT INTO t SELECT count(*) FROM customer"
#define ENRICHED(attributes)                                                                       \
    "<table name='customer' key='id' " attributes "><enrichment function='fn'/></table>" LOCAL("")

TEST(work_from_the_present_rows_is_fine)
{
    write_lu(FUNCTION("enrichment", "DELETE FROM t; " FILL), ENRICHED(""));
    FOR_WORKERS(NULL);
}

TEST(a_trigger_is_an_error_only_for_workers)
{
    write_lu(FUNCTION("trigger", FILL), ROOT "<trigger function='fn'/></table>" LOCAL(""));
    FINDS_NOTHING();
    expect_contains(FOR_WORKERS("3 error workers"), "trigger");
}

TEST(so_is_other_work_that_keeps_history)
{
    write_lu(FUNCTION("enrichment", "DELETE FROM t; " FILL), ENRICHED("sync='none'"));
    expect_contains(FOR_WORKERS("3 error workers"), "rows that came first");
    write_lu("", ROOT "</table>" LOCAL("<population delete='off'>SELECT 1 AS n</population>"));
    expect_contains(FOR_WORKERS("3 error workers"), "whose inputs have gone");
    write_lu(FUNCTION("job", FILL), ROOT "</table><job function='fn' every='1d'/>" LOCAL(""));
    expect_contains(FOR_WORKERS("3 error workers"), "next run");
    write_lu(FUNCTION("event", FILL), ROOT "</table><event on='failed' function='fn'/>" LOCAL(""));
    expect_contains(FOR_WORKERS("2 error workers"), "how syncs went");
}

TEST(sources_are_the_finders_and_local_tables_the_workers)
{
    write_staging(
        FUNCTION("decision",
                 "SELECT count(*) FROM t") "<lu name='Customer' decision='" GATE "'>"
                                           "<table name='customer' key='id' decision='fn'/>" LOCAL(
                                               "<population connection='source'>SELECT 1 AS "
                                               "n</population>") "</lu>");
    const char *text = CHECK(EXIT_USAGE, "--workers").output;
    expect_contains(text, "is decided by a local table");
    expect_contains(text, "reads a source database");
}

TEST(work_that_may_keep_history_is_a_warning_that_can_be_waived)
{
    write_lu(FUNCTION("enrichment", FILL), ENRICHED(""));
    expect_contains(FOR_WORKERS("3 warning workers"), "add up");
    write_lu(FUNCTION("enrichment", FILL),
             ROOT "<!-- waive workers: a log --><enrichment function='fn'/></table>" LOCAL(""));
    FOR_WORKERS("3 warning workers waived");
    FINDS_NOTHING();
}
