/* `check` explains what is wrong with a staging.xml, and where. */
#include <string.h>
#include <unistd.h>

#include "scenario.h"

#define LINK "<link column='customer_id' parent='id'/>"

/* The child starts on line 3. */
static void write_child(const char *child)
{
    write_customer_staging(format("<table name='customer' key='id'>\n%s</table>", child));
}

static const char *expect_error(int line, const char *named)
{
    outcome result = IIDFINDER(EXIT_USAGE, "check", "--staging", "staging.xml");
    expect_contains(result.errors, format("staging.xml:%d", line));
    expect_contains(result.errors, named);
    return result.errors;
}

static const char *expect_valid(void)
{
    outcome result = IIDFINDER(EXIT_DONE, "check", "--staging", "staging.xml");
    return format("%s%s", result.output, result.errors);
}

TEST(source_available_and_the_built_in_decision_are_accepted)
{
    write_staging("<lu name='Customer' sourceAvailable='false' "
                  "decision='fnIIDFCheckExtractFromSourceInd'><table name='a' key='id'/></lu>");
    expect_valid();
    INSERT("a", "id:1");
    replay();
    EXPECT_ROWS("a", "id", "1: 1");
}

TEST(unknown_element_gives_the_line_and_the_nearest_name)
{
    write_child("<table name='orders' key='id'>" LINK "\n<colunm name='a'/></table>");
    expect_contains(expect_error(4, "colunm"), "column");
}

TEST(unknown_attribute_gives_the_line_and_the_nearest_name)
{
    write_child("<table name='orders' key='id' sotred='true'>" LINK "</table>");
    expect_contains(expect_error(3, "sotred"), "stored");
}

TEST(unknown_column_type_is_an_error)
{
    write_child("<column name='a' type='decmal'/>");
    expect_contains(expect_error(3, "decmal"), "decimal");
}

TEST(boolean_must_be_true_or_false)
{
    write_child("<table name='orders' key='id' stored='maybe'>" LINK "</table>");
    expect_error(3, "stored");
}

TEST(malformed_xml_gives_the_line)
{
    write_child("<table name=orders/>");
    expect_error(3, "staging.xml");
}

TEST(staging_needs_an_lu)
{
    write_staging("");
    expect_error(1, "lu");
}

TEST(lu_has_one_root_table)
{
    write_customer_staging("<table name='a' key='id'/><table name='b' key='id'/>");
    expect_error(2, "root");
}

TEST(key_is_required)
{
    write_child("<table name='orders'>" LINK "</table>");
    expect_error(3, "key");
}

TEST(child_needs_a_link)
{
    write_child("<table name='orders' key='id'/>");
    expect_error(3, "link");
}

TEST(iid_is_for_the_root_only)
{
    write_child("<table name='orders' key='id' iid='id'>" LINK "</table>");
    expect_error(3, "iid");
}

TEST(table_names_in_an_lu_differ_by_more_than_case)
{
    write_child("<table name='CUSTOMER' key='id'>" LINK "</table>");
    expect_error(3, "CUSTOMER");
}

TEST(lu_names_are_unique)
{
    write_staging("<lu name='Twin'><table name='a' key='id'/></lu>\n"
                  "<lu name='Twin'><table name='b' key='id'/></lu>");
    expect_error(3, "Twin");
}

TEST(link_column_cannot_be_dropped)
{
    write_child("<table name='orders' key='id'>" LINK "<column name='customer_id' keep='false'/>"
                "</table>");
    expect_error(3, "customer_id");
}

TEST(stored_false_on_a_table_with_children_is_an_error)
{
    write_child("<table name='orders' key='customer_id' stored='false'>" LINK
                "<table name='line' key='id'>" LINK "</table></table>");
    expect_error(3, "stored");
}

TEST(stored_false_on_a_leaf_gets_a_heads_up_unless_its_link_is_in_its_key)
{
    write_child("<table name='orders' key='id' stored='false'>" LINK "</table>");
    expect_contains(expect_valid(), "staging.xml:3");
    write_child("<table name='orders' key='customer_id id' stored='false'>" LINK "</table>");
    assert_null(strstr(expect_valid(), "staging.xml:3"));
}

TEST(replay_refuses_a_bad_staging_before_it_creates_a_store)
{
    write_child("<table name='orders'/>");
    expect_contains(IIDFINDER(EXIT_USAGE, "replay", ON_STORE, "-").errors, "staging.xml:3");
    assert_int_equal(access("store", F_OK), -1);
}

TEST(missing_staging_file_is_named)
{
    expect_contains(IIDFINDER(EXIT_USAGE, "check", "--staging", "none.xml").errors, "none.xml");
}
