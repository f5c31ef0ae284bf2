/* Findings as text, JSON and SARIF, and the tree. */
#include "findings.h"

static json_t *sarif_run(int status, const char *path)
{
    json_t *log = parse_json(IIDFINDER(status, "check", "--staging", path, "--sarif").output);
    expect_text(string_member(log, "version"), "2.1.0");
    return json_array_get(json_object_get(log, "runs"), 0);
}

static json_t *element_of(const json_t *object, const char *name, size_t index)
{
    return json_array_get(json_object_get(object, name), index);
}

static void expect_place(const json_t *result, const char *relaxed)
{
    expect_json(json_object_get(element_of(result, "locations", 0), "physicalLocation"), relaxed);
}

static void expect_error_in_each_form(const char *rule, const char *file, int line)
{
    const char *text = CHECK(EXIT_USAGE, NULL).output;
    expect_contains(text, format("%s:%d: error: ", file, line));
    expect_contains(text, format(" [%s]\n  why: ", rule));
    expect_contains(text, "\n  fix: ");
    expect_lacks(text, "is valid");
    expect_contains(FINDS(format("%d error %s", line, rule)), format("%s: ", file));

    const json_t *run = sarif_run(EXIT_USAGE, "staging.xml");
    const json_t *result = element_of(run, "results", 0);
    const json_t *driver = json_object_get(json_object_get(run, "tool"), "driver");
    expect_text(string_member(result, "ruleId"), rule);
    expect_text(string_member(
                    element_of(driver, "rules", (size_t)integer_member(result, "ruleIndex")), "id"),
                rule);
    expect_text(string_member(result, "level"), "error");
    expect_place(result,
                 format("{artifactLocation:{uri:'%s'}, region:{startLine:%d}}", file, line));
}

TEST(errors_of_xml_and_of_sql_are_findings_in_every_form)
{
    write_lu("", "<table name=customer/>");
    expect_error_in_each_form("invalid-staging", "staging.xml", 3);
    write_lu("", "<table name='customer' key='id' sotred='true'/>");
    expect_error_in_each_form("invalid-staging", "staging.xml", 3);
    write_lu("", "<table name='customer' key='id' where='id >'/>");
    expect_error_in_each_form("invalid-sql", "staging.xml", 3);
    write_file("fn.sql", "SELECT 1;\n\n\nSELECT nothing FROM;");
    write_lu("<function name='fn' file='fn.sql'/>", ROOT "</table>");
    expect_error_in_each_form("invalid-sql", "fn.sql", 4);
}

TEST(a_missing_file_is_a_finding_with_no_line_whatever_its_name)
{
    const char *path = "a b:1:\xff#.xml";
    expect_place(element_of(sarif_run(EXIT_USAGE, path), "results", 0),
                 "{artifactLocation:{uri:'a%20b%3A1%3A%FF%23.xml'}}");
    parse_json(IIDFINDER(EXIT_USAGE, "check", "--staging", path, "--json").output);
}

TEST(sarif_has_a_heads_up_as_a_note_and_a_waiver_as_a_suppression)
{
    write_lu("", ROOT "<!-- waive stored: they do --><table name='orders' key='id'>" LINK
                      "</table></table>");
    const json_t *result = element_of(sarif_run(EXIT_DONE, "staging.xml"), "results", 0);
    expect_text(string_member(result, "level"), "note");
    expect_json(element_of(result, "suppressions", 0),
                "{kind:'inSource', justification:'they do'}");
}

TEST(quiet_leaves_out_heads_ups_and_a_name_cannot_forge_a_line)
{
    write_lu("", ROOT "<table name='a&#10;b' key='id'>" LINK "</table></table>");
    expect_contains(CHECK(EXIT_DONE, NULL).output, "\"a?b\"");
    expect_text(CHECK(EXIT_DONE, "--quiet").output, "");
}

TEST(the_tree_shows_keys_links_and_work)
{
    write_lu("<reference name='rate' key='code'/>"
             "<function name='fn' type='enrichment'>DELETE FROM sums</function>",
             "<table name='customer' source='public.customer' key='id'>" ORDERS
             "<enrichment function='fn'/><table name='line' key='order_id no'>"
             "<link column='order_id' parent='id'/></table></table>"
             "<table name='note' key='id'>" LINK "</table></table>"
             "<localTable name='sums'><column name='n'/></localTable>");
    expect_text(CHECK(EXIT_DONE, "--graph").output,
                "Customer\n"
                "├─ customer  from public.customer  key id  IID id\n"
                "│  ├─ orders  key id  on customer_id = customer.id  [fn]\n"
                "│  │  └─ line  key order_id, no  on order_id = orders.id\n"
                "│  └─ note  key id  on customer_id = customer.id\n"
                "└─ sums  local\n"
                "\n"
                "rate  key code  reference\n");
    expect_contains(CHECK(EXIT_DONE, "--graphviz").output,
                    "table1 -> table2 [label=\" order_id = orders.id\"];");
}

TEST(names_stay_text_in_a_graph)
{
    write_lu("", "<table name='a\"]; x -> y \\N &amp;lt;&#10;z' key='id'/>");
    expect_contains(CHECK(EXIT_DONE, "--graphviz").output,
                    "[label=\"a\\\"]; x -> y \\\\N &amp;lt;?z\\n");
    expect_contains(CHECK(EXIT_DONE, "--graph").output, "a\"]; x -> y \\N &lt;?z  key");
}
