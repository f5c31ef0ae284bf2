#include "findings.h"

#define UNGATED "<lu name='Customer' sourceAvailable='false'>" ROOT "</table></lu>"

TEST(a_waiver_covers_the_next_element_and_keeps_its_reason)
{
    write_staging("<!-- Waive source-decision: it never\n  reads a source --><!-- more -->" UNGATED
                  "\n<lu name='Other' sourceAvailable='false'>" ROOT "</table></lu>");
    FINDS("3 warning source-decision waived", "4 warning source-decision");
    expect_contains(CHECK(EXIT_DONE, "--json").output, "\"waived\":\"it never reads a source\"");
    const char *text = CHECK(EXIT_DONE, NULL).output;
    expect_lacks(text, "staging.xml:3");
    expect_contains(text, "1 warning, 1 waived finding");
}

TEST(strict_fails_on_a_warning_until_it_is_waived)
{
    write_staging(UNGATED);
    CHECK(EXIT_USAGE, "--strict");
    write_staging("<!-- waive source-decision: no source -->" UNGATED);
    CHECK(EXIT_DONE, "--strict");
}

TEST(a_waiver_needs_a_reason_and_a_rule)
{
    write_staging("<!-- waive source-decision: -->\n" UNGATED);
    expect_contains(FINDS("2 warning waiver", "3 warning source-decision"), "no reason");
    write_staging("<!-- waive source-desicion: why -->\n" UNGATED);
    expect_contains(FINDS("2 warning waiver", "3 warning source-decision"), "\"source-decision\"?");
    write_staging("<!-- waivers are comments -->\n" UNGATED);
    FINDS("3 warning source-decision");
}

TEST(a_waiver_that_waives_nothing_is_reported)
{
    write_lu("<!-- waive stored: not for what is inside -->",
             ROOT "<table name='orders' key='id'>" LINK "</table></table>\n"
                  "<!-- waive stored: nothing follows -->");
    FINDS("2 warning waiver", "3 heads-up stored", "4 warning waiver");
}

TEST(an_error_cannot_be_waived)
{
    write_lu("", "<!-- waive stored: please -->\n"
                 "<table name='customer' key='id' stored='false'>" ORDERS "</table></table>");
    FINDS("3 warning waiver", "4 error stored");
    IIDFINDER(EXIT_USAGE, "replay", ON_STORE, "-");
}

TEST(a_waiver_of_a_sample_s_rule_is_judged_only_with_a_sample)
{
    write_lu("", "<!-- waive sample-source: rare -->" ROOT "</table>");
    FINDS_NOTHING();
    write_file("none.jsonl", BARE_INSERT("other", "id:1"));
    expect_findings(WORDS("--sample", "none.jsonl"), WORDS("3 warning sample-source waived"));
    write_file("some.jsonl", BARE_INSERT("customer", "id:1"));
    expect_findings(WORDS("--sample", "some.jsonl"), WORDS("3 warning waiver"));
}
