/* Each test puts a marked value or secret wherever a log or an error could pick it up. */
#include "source_shop.h"

#define MARK "hush"

static void expect_unmarked(outcome result, const char *part)
{
    expect_contains(result.errors, part);
    if (strstr(result.errors, MARK))
        fail_with("%s gave away a value:\n%s", result.command, result.errors);
}

TEST(no_dead_letter_quotes_its_message)
{
    write_customer_staging("<table name='customer' key='id'>"
                           "<column name='n' type='integer'/><column name='d' type='decimal' "
                           "scale='2' encoding='base64'/><column name='b' type='binary'/></table>");
    const char *const broken[] = {MARK, "{\"" MARK "\":" MARK "}", "\"" MARK "\"",
                                  "[\"" MARK "\"]"};
    for (size_t index = 0; index < COUNT_OF(broken); index++)
        SEND_RECORD("shop.public.customer", .key = MARK, .value = broken[index]);
    SEND(.op = 'x', .table = "customer", .after = "id:'" MARK "'");
    INSERT("customer", "name:'" MARK "', id:null");
    INSERT("customer", "id:'" MARK "', n:'" MARK "'");
    INSERT("customer", "id:'" MARK "', d:'" MARK "!'");
    INSERT("customer", "id:'" MARK "', b:'" MARK "!'");
    expect_unmarked(replay_with(NULL), "8 new dead letters");
    expect_unmarked(IIDFINDER(EXIT_DEAD_LETTERS, "dead-letters", "retry", "--store=store", "--all"),
                    "8 still cannot");
    assert_null(strstr(query("SELECT reason FROM _dead_letter"), MARK));
}

static outcome fail_a_sync(const char *flag)
{
    PROJECT(.shared = FUNCTION("enrichment", "fn", "SELECT json_extract('{}', status) FROM orders"),
            .orders = ENRICHMENT("fn"));
    INSERT("customer", "id:'" MARK "-id'");
    INSERT("orders", "id:10, customer_id:'" MARK "-id', status:'it\\u0027s " MARK "'");
    return REPLAY(flag);
}

TEST(a_failed_sync_gives_neither_its_iid_nor_what_the_error_quotes)
{
    expect_unmarked(fail_a_sync(NULL), "Customer *: the sync failed: fn: ");
}

TEST(values_are_shown_on_request)
{
    const char *log = fail_a_sync("--log-values").errors;
    expect_contains(log, "Customer " MARK "-id: the sync failed");
    expect_contains(log, "s " MARK "'");
}

TEST(a_source_database_gives_away_no_value_or_password)
{
    PROJECT(.rest =
                LOCAL("far", "",
                      POPULATION("connection='source'", "SELECT json_extract('{}', :iid) AS a")));
    open_source_shop();
    INSERT("customer", "id:'" MARK "'");
    expect_unmarked(REPLAY(WITH_SOURCE), "'*'");
    configure_source("Driver=Nowhere Pwd=" MARK ";Server=localhost");
    discard_store();
    INSERT("customer", "id:1");
    expect_unmarked(REPLAY(WITH_SOURCE), "Nowhere Pwd=*");
}

TEST(wrong_settings_do_not_repeat_secrets)
{
    write_shop_staging();
    const char *const files[] = {
        "[kafka]\nsasl.pasword = " MARK,
        "[kafka]\nsasl.password " MARK,
        "[kafka]\nsasl.password = " MARK " #",
        "[iidfinder]\nsasl.password = " MARK,
        "[kafka]\nsasl.password = ${" MARK,
        "[kafka]\nsasl.jaas.config = x password=\"" MARK "\";",
    };
    for (size_t index = 0; index < COUNT_OF(files); index++) {
        write_file("wrong.ini", files[index]);
        expect_unmarked(IIDFINDER(EXIT_USAGE, "run", ON_STORE, "--config=wrong.ini"),
                        "wrong.ini:2");
    }
    expect_unmarked(IIDFINDER(EXIT_USAGE, "run", ON_STORE, format("--pasword=%s", MARK)),
                    "--pasword");
    expect_unmarked(IIDFINDER(EXIT_USAGE, "check", format("--staging=x://me:%s@place/a", MARK)),
                    "x://*@place/a");
}

TEST(every_line_of_a_json_log_is_json)
{
    write_shop_staging();
    write_file("bad\xff\n.jsonl", "broken\n");
    lines log = split(
        IIDFINDER(EXIT_DEAD_LETTERS, "replay", ON_STORE, "--log-format=json", "bad\xff\n.jsonl")
            .errors,
        "\n");
    assert_true(log.count > 3);
    for (size_t index = 0; index < log.count; index++)
        expect_contains(string_member(parse_json(log.items[index]), "time"), "Z");
    expect_text(string_member(parse_json(log.items[0]), "level"), "warning");
    expect_contains(string_member(parse_json(log.items[0]), "message"), "bad??.jsonl:1: kept as");
    outcome refused = IIDFINDER(EXIT_USAGE, "status", "--log-format=json", "--nonsense");
    expect_text(string_member(parse_json(refused.errors), "level"), "error");
}

TEST(a_rule_that_fails_does_not_quote_the_row)
{
    write_shop_staging();
    write_file("rules.xml", "<rules><rule name='path' table='public.customer' operation='modify' "
                            "column='name' expression=\"json_extract('{}', :name)\"/></rules>");
    INSERT("customer", "id:1, name:'" MARK "'");
    expect_unmarked(replay_with(WORDS("--rules=rules.xml")), "'*'");
}
