/* config('NAME') gives functions the config file's settings, and no secret. */
#include <stdlib.h>

#include "findings.h"

#define CONFIGURED "--config", "iidfinder.ini"

static void write_reader(const char *expression)
{
    write_lu("", format(ROOT "</table><localTable name='seen'><column name='value'/>"
                             "<population>SELECT %s AS value</population></localTable>",
                        expression));
}

TEST(a_function_reads_a_setting_and_runs_again_when_it_changes)
{
    write_reader("config('Brokers') || ' ' || config('kafka.client.id') || "
                 "coalesce(config('group'), '!')");
    write_file("iidfinder.ini", "brokers = one:1\n[kafka]\nclient.id = shop\n");
    INSERT("customer", "id:1");
    expect_exit(replay_with(WORDS(CONFIGURED)), EXIT_DONE);
    EXPECT_ROWS("seen", "value", "1: 'one:1 shop!'");

    write_file("iidfinder.ini", "[iidfinder]\nbrokers = two:2\n[kafka]\nclient.id = shop\n");
    IIDFINDER(EXIT_DONE, "replay", ON_STORE, CONFIGURED, "-");
    EXPECT_ROWS("seen", "value", "1: 'two:2 shop!'");

    /* The store remembers them. */
    IIDFINDER(EXIT_DONE, "sync", "--store", "store", "--mode", "force", "Customer", "1");
    EXPECT_ROWS("seen", "value", "1: 'two:2 shop!'");
}

TEST(a_setting_that_can_hold_a_secret_cannot_be_named)
{
    for (const char *const *name =
             WORDS("'kafka.sasl.password'", "'kafka.ssl.key.pem'", "'kafka'", "'token'", "'source'",
                   "'connections.source'", "'bro' || 'kers'");
         *name; name++) {
        write_reader(format("config(%s)", *name));
        FINDS("3 error invalid-sql");
    }
}

TEST(a_value_that_may_be_a_secret_is_withheld)
{
    setenv("HIDDEN", "hidden", 1);
    write_reader("config('brokers')");
    for (const char *const *value =
             WORDS("${HIDDEN}", "sasl_ssl://me:hidden@host:1", "host:1?token=hidden");
         *value; value++) {
        write_file("iidfinder.ini", format("brokers = plain\nbrokers = %s\n", *value));
        expect_contains(expect_findings(WORDS(CONFIGURED), WORDS("3 error invalid-sql")), "secret");
        expect_lacks(IIDFINDER(EXIT_USAGE, "replay", ON_STORE, CONFIGURED, "-").errors, "hidden");
    }
}

static outcome ask(int status, const char *sql)
{
    return IIDFINDER(status, "query", "--store", "store", "Customer", "1", sql);
}

TEST(a_query_gets_no_secret_either)
{
    write_reader("1");
    write_file("iidfinder.ini", "group = mine\nbrokers = me:hidden@host\n"
                                "[kafka]\nsasl.password = hidden\n"
                                "[connections]\ntopics = hidden\n");
    INSERT("customer", "id:1");
    expect_exit(replay_with(WORDS(CONFIGURED)), EXIT_DONE);
    expect_text(ask(EXIT_DONE, "SELECT config('group') AS a, config('topics') AS b").output,
                "{\"a\":\"mine\",\"b\":null}\n");
    ask(EXIT_USAGE, "SELECT config('brokers')");
    const char *stored = query("SELECT xml FROM _staging");
    expect_lacks(stored, "hidden");
    expect_lacks(stored, "brokers=");
}

TEST(a_table_may_be_named_config)
{
    write_lu("<function name='fn' type='enrichment'>INSERT INTO config (n) VALUES (1)</function>",
             ROOT "<enrichment function='fn'/></table>"
                  "<localTable name='config'><column name='n'/></localTable>");
    FINDS_NOTHING();
}
