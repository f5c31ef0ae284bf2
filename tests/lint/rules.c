/* Each rule, where it fires and where it must not. */
#include <unistd.h>

#include "findings.h"
#include "iidfinder/iidfinder.h"

TEST(root_needs_an_iid_that_is_unique)
{
    write_lu("", "<table name='customer' key='id' iid='email'/>");
    expect_contains(FINDS("3 warning root-table"), "unique");
    write_lu("", "<table name='customer' key='region id' iid='id region'/>");
    FINDS_NOTHING();
}

TEST(root_must_be_upserted_by_its_iid)
{
    write_lu("", "<table name='customer' key='*' iid='id'/>");
    expect_contains(FINDS("3 warning root-table"), "upserted");
    write_lu("", "<table name='customer' key='id version' iid='id'/>");
    expect_contains(FINDS("3 warning root-table"), "upserted");
    INSERT("customer", "id:1, version:1");
    INSERT("customer", "id:1, version:2");
    replay();
    EXPECT_ROWS("customer", "version", "1: 1", "1: 2"); /* which is what the finding says */
}

TEST(root_must_not_be_emptied)
{
    write_lu("", ROOT "\n<purge where='id > 5' every='1d'/></table>");
    FINDS("4 warning root-table");
    write_lu("", ROOT ORDERS "<purge where='id > 5' every='1d'/></table></table>");
    FINDS_NOTHING();
}

TEST(stored_is_true_on_a_table_with_children)
{
    write_lu("", "<table name='customer' key='id' stored='false'>" ORDERS "</table></table>");
    FINDS("3 error stored");
    write_lu("", "<table name='customer' key='id' stored='true'>" ORDERS "</table></table>");
    FINDS_NOTHING();
}

static void write_leaf(const char *attributes)
{
    write_lu("", format(ROOT "\n<table name='orders' %s>" LINK "</table></table>", attributes));
}

TEST(stored_is_false_on_a_leaf_whose_link_is_in_its_key)
{
    write_leaf("key='id customer_id'");
    FINDS("4 warning stored");
    write_leaf("key='id customer_id' stored='false'");
    FINDS_NOTHING();
    write_leaf("key='id customer_id' where='id > 5'");
    FINDS_NOTHING();
}

TEST(any_other_leaf_gets_a_heads_up_until_it_says_stored_true)
{
    write_leaf("key='id'");
    expect_contains(FINDS("4 heads-up stored"), "carry all columns");
    write_leaf("key='id' stored='false'");
    expect_contains(FINDS("4 heads-up stored"), "kept all the same");
    write_leaf("key='id' stored='true'");
    FINDS_NOTHING();
}

static void write_shared(const char *shared)
{
    write_lu(shared, ROOT "</table>");
}

TEST(kafka_addresses_belong_in_the_config_file)
{
    for (const char *const *shared =
             WORDS("<global name='TARGET' value='hidden.example:9092,b.example:9092'/>",
                   "<global name='KAFKA_BROKERS' value='hidden'/>",
                   "<global name='bootstrap_servers' value='hidden:443' environment='dev'/>",
                   "<function name='fn'>SELECT 'SASL_SSL://hidden:443'</function>");
         *shared; shared++) {
        write_shared(*shared);
        expect_lacks(FINDS("2 warning kafka-details"), "hidden");
    }
    write_file("fn.sql", "SELECT 1;\nSELECT 'hidden:29092'");
    write_shared("\n<function name='fn' file='fn.sql'/>");
    expect_contains(FINDS("2 warning kafka-details"), "fn.sql: ");
    write_staging("<lu name='Customer' brokers='hidden'>" ROOT "</table></lu>");
    expect_contains(FINDS("2 error invalid-staging"), "config file");
}

TEST(a_kafka_credential_is_an_error_and_is_not_repeated)
{
    for (const char *const *shared =
             WORDS("<global name='KAFKA_SASL_PASSWORD' value='hidden'/>",
                   "<global name='J' value='PlainLoginModule required password=\"hidden\";'/>",
                   "<function name='fn'>SELECT 'sasl.password=hidden'</function>",
                   "<!-- sasl.password = hidden -->");
         *shared; shared++) {
        write_shared(*shared);
        expect_lacks(FINDS("2 error kafka-details"), "hidden");
    }
}

TEST(other_brokers_and_ports_are_not_kafka_s)
{
    write_shared("<global name='BROKER_FEE' value='9092'/><global name='BROKERS' value='Lloyd'/>"
                 "<global name='KAFKA_PASSWORD'/><global name='SITE' value='shop.example:90921'/>"
                 "<!-- sasl.password=<yours> -->"
                 "<!-- Set sasl.password = ${KAFKA_PASSWORD} and brokers = localhost:9092. -->"
                 "<function name='fn'>SELECT config('brokers') || '{\"zip\":9092}'</function>");
    FINDS_NOTHING();
}

static void write_attributes(const char *shared, const char *attributes)
{
    write_staging(format("%s\n<lu name='Customer' %s>" ROOT "</table></lu>", shared, attributes));
}

#define NO_EXTRACTION "<global name='EXTRACT_FROM_SOURCE_IND' value='false'/>"

TEST(source_available_should_be_false)
{
    write_attributes(NO_EXTRACTION, "decision='" GATE "'");
    expect_contains(FINDS("3 warning source-available"), "unset");
    write_attributes(NO_EXTRACTION, "decision='" GATE "' sourceAvailable='true'");
    FINDS("3 warning source-available");
    write_attributes("", "decision='" GATE "' sourceAvailable='false'");
    FINDS_NOTHING();
}

TEST(the_built_in_decision_belongs_on_the_lu)
{
    write_staging("<lu name='Customer' sourceAvailable='false'>\n"
                  "<table name='customer' key='id' decision='" GATE "'/></lu>");
    FINDS("2 warning source-decision");
    write_attributes("<function name='fnYes' type='decision'>SELECT 1</function>",
                     "sourceAvailable='false' decision='fnYes, " GATE "'");
    FINDS_NOTHING();
}

TEST(extraction_gets_a_heads_up_wherever_it_can_happen)
{
    write_attributes("", "decision='" GATE "'");
    expect_contains(FINDS("3 warning source-available", "3 heads-up source-extraction"),
                    "orphans in the source before capture began");
    write_attributes(NO_EXTRACTION "<global name='EXTRACT_FROM_SOURCE_IND' value='true' "
                                   "environment='dev'/>",
                     "decision='" GATE "'");
    FINDS("3 warning source-available", "3 heads-up source-extraction");
    write_attributes(NO_EXTRACTION, ""); /* nothing reads the global */
    FINDS("3 warning source-available", "3 warning source-decision",
          "3 heads-up source-extraction");
    write_attributes(NO_EXTRACTION, "decision='" GATE "'");
    FINDS("3 warning source-available");
}

static void write_line(const char *inside)
{
    write_lu("",
             format(ROOT ORDERS "\n<table name='line' key='id' stored='true'>"
                                "<link column='order_id' parent='id'/>%s</table></table></table>",
                    inside));
}

TEST(a_deep_table_with_the_iid_could_be_first_level)
{
    write_line("<link column='buyer' parent='customer_id'/>");
    expect_contains(FINDS("4 heads-up first-level"), "<link column=\"buyer\" parent=\"id\"/>");
    write_line("<column name='CUSTOMER_ID' type='integer'/>");
    FINDS("4 heads-up first-level");
    write_line("<column name='product_id' type='integer'/>"); /* and its "id" is not the root's */
    FINDS_NOTHING();
}

static void write_population(const char *attributes, const char *sql)
{
    write_lu("<function name='fnToday'>SELECT date()</function>",
             format(ROOT "</table><localTable name='sums'><column name='n'/>\n"
                         "<population %s>%s</population></localTable>",
                    attributes, sql));
}

TEST(a_population_should_not_run_on_a_short_timer)
{
    write_population("interval='5m'", "SELECT count(*) AS n FROM customer");
    FINDS("4 warning short-timer");
    write_population("interval='1h'", "SELECT count(*) AS n FROM customer");
    FINDS_NOTHING();
    write_population("interval='5m'", "SELECT fnToday() AS n");
    FINDS_NOTHING();
    write_population("interval='5m' connection='billing'", "SELECT n FROM sums");
    FINDS_NOTHING();
}

static void write_enrichment(const char *globals, const char *attributes, const char *condition)
{
    write_lu(format("%s<function name='fn' type='enrichment'>DELETE FROM sums WHERE %s</function>",
                    globals, condition),
             format("<table name='customer' key='id' %s>\n<enrichment function='fn'/></table>"
                    "<localTable name='sums'><column name='n'/></localTable>",
                    attributes));
}

TEST(an_enrichment_should_run_only_when_its_table_is_affected)
{
    write_enrichment("", "interval='1d'", "1");
    FINDS("4 warning enrichment-affected");
    write_enrichment("", "interval='1d'", "affected('customer')");
    FINDS_NOTHING();
    write_enrichment("", "", "1");
    FINDS_NOTHING();
    write_enrichment("<global name='HIT' scope='instance'/>", "affectedGlobal='HIT'",
                     "global('HIT')");
    expect_contains(FINDS("4 warning enrichment-affected"), "stays true");
}

TEST(an_enrichment_should_not_test_a_global_that_nothing_sets)
{
    const char *global = "<global name='HIT' scope='sync' value='false'/>";
    write_enrichment(global, "", "global('HIT')");
    expect_contains(FINDS("4 warning enrichment-affected"), "HIT, which nothing");
    write_enrichment(global, "affectedGlobal='HIT'", "global('HIT')");
    FINDS_NOTHING();
    write_enrichment(global, "", "global('HIT') OR set_global('HIT', 1)");
    FINDS_NOTHING();
    write_enrichment("<global name='HIT' value='true'/>", "", "global('HIT')");
    FINDS_NOTHING();
}

TEST(every_function_s_error_is_found_once_with_the_other_findings)
{
    write_staging("<function name='a' type='enrichment'>DELETE FROM nowhere</function>\n"
                  "<function name='b' type='trigger'>\nSELEC 1</function>\n"
                  "<lu name='Customer' sourceAvailable='false'>" ROOT
                  "<enrichment function='a'/><trigger function='b'/></table></lu>");
    FINDS("2 error invalid-sql", "4 error invalid-sql", "5 warning source-decision");
}

TEST(run_replay_and_the_library_refuse_errors_but_not_warnings)
{
    write_shared("<global name='KAFKA_PASSWORD' value='hidden'/>");
    expect_contains(IIDFINDER(EXIT_USAGE, "replay", ON_STORE, "-").errors, "[kafka-details]");
    expect_contains(IIDFINDER(EXIT_USAGE, "run", ON_STORE).errors, "[kafka-details]");
    iidfinder *handle;
    iidfinder_status status = iidfinder_open("store", "staging.xml", &handle);
    const char *problem = format("%s", iidfinder_error(handle));
    iidfinder_close(handle);
    assert_int_equal(status, IIDFINDER_USAGE);
    expect_contains(problem, "staging.xml:2");
    assert_int_equal(access("store", F_OK), -1);

    write_shared("<global name='KAFKA_BROKERS' value='elsewhere'/>");
    IIDFINDER(EXIT_DONE, "replay", ON_STORE, "-");
}
