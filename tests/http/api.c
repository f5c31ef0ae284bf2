/* What the server answers. */
#include <signal.h>
#include <string.h>

#include "client.h"

#define ONE "/v1/instances/Customer/1"

static process *serve_shop(void)
{
    open_shop();
    INSERT("orders", "id:10, customer_id:1, note:'private note'");
    replay();
    return SERVE(LISTEN);
}

static void write_counting_staging(const char *sql)
{
    write_staging(format("<function name='fnCount' type='enrichment'>%s</function>"
                         "<lu name='Customer'><table name='customer' key='id'>"
                         "<enrichment function='fnCount'/></table>"
                         "<localTable name='runs'><column name='n' type='integer'/></localTable>"
                         "</lu>",
                         sql));
}

TEST(instance_is_what_get_prints_and_a_signal_stops_the_server)
{
    process *server = serve_shop();
    expect_contains(server_address(), "http://127.0.0.1:");
    answer given = ASK(200, ONE);
    expect_text(given.body,
                IIDFINDER(EXIT_DONE, "get", "--store", "store", "Customer", "1").output);
    expect_text(header_of(given, "Content-Type"), "application/json");
    expect_text(header_of(ASK(200, ONE, "HEAD"), "ETag"), header_of(given, "ETag"));
    open_connection();
    outcome stopped = expect_exit(process_stop(server, SIGTERM), EXIT_DONE);
    expect_text(stopped.errors, format("listening on %s\n", server_address()));
}

TEST(etag_changes_with_the_instance_and_with_nothing_else)
{
    serve_shop();
    const char *known = format("If-None-Match: \"other\", W/%s", header_of(ASK(200, ONE), "ETag"));
    INSERT("orders", "id:11, customer_id:2");
    replay();
    expect_text(ASK(304, ONE, .header = known).body, "");
    UPDATE("orders", "id:10, customer_id:1, added:'column'");
    replay();
    expect_contains(ASK(200, ONE, .header = known).body, "\"added\":\"column\"");
}

TEST(iid_may_hold_slashes_colons_and_any_text)
{
    write_customer_staging("<table name='customer' key='region id'/>");
    INSERT("customer", "region:'eu/west', id:'a:b'");
    INSERT("customer", "region:'Zürich 東京', id:'50%+?#'");
    replay();
    SERVE(LISTEN);
    const char *const paths[][2] = {
        {"eu/west:a%5C:b", "a:b"},
        {"eu%2Fwest%3Aa%5C%3Ab", "a:b"},
        {"?iid=eu%2Fwest:a%5C:b", "a:b"},
        {"Z%C3%BCrich%20%E6%9D%B1%E4%BA%AC:50%25+%3F%23", "50%+?#"},
        {"?iid=Z%C3%BCrich+%E6%9D%B1%E4%BA%AC:50%25%2B%3F%23", "50%+?#"},
    };
    for (size_t index = 0; index < COUNT_OF(paths); index++)
        expect_text(
            string_member(ASK_JSON(format("/v1/instances/Customer/%s", paths[index][0])), "id"),
            paths[index][1]);
}

TEST(wrong_request_is_told_what_is_wrong)
{
    serve_shop();
    expect_contains(ASK(404, "/v1/instances/Customer/9").body, "Customer has no instance");
    expect_contains(ASK(400, "/v1/instances/Custmer/1").body, "did you mean");
    expect_contains(ASK(400, "/v1/instances/Customer?limit=0").body, "from 1 to 10000");
    expect_contains(ASK(400, "/v1/explain?table=orders").body, "table and key");
    expect_contains(ASK(400, "/v1/orphans?store=other").body, "/v1/status");
    expect_text(header_of(ASK(405, ONE, "DELETE"), "Allow"), "GET, HEAD");
    expect_text(header_of(ASK(405, "/v1/sync/Customer/1"), "Allow"), "POST");
    ASK(404, "/v1/status/more");
    ASK(404, "/../store/store.db");
    for (const char *const *iid = WORDS("1%002", "%ff", "50%", "%zz"); *iid; iid++)
        expect_contains(ASK(400, format("/v1/instances/Customer/%s", *iid)).body, "UTF-8");
    for (size_t shift = 0; shift < 2; shift++) {
        const char *path = format("/v1/instances/Customer/%s", repeat('x', shift));
        for (int count = 0; count < 600; count++)
            path = format("%s%%C3%%BC", path);
        parse_json(ASK(404, path).body); /* its message is cut, but not inside a character */
    }
}

TEST(pages_give_each_iid_once)
{
    write_customer_staging("<table name='customer' key='id' iid='code'/>");
    INSERT("customer", "id:1, code:'b'");
    INSERT("customer", "id:2, code:'b'");
    INSERT("customer", "id:3, code:''");
    INSERT("customer", "id:4, code:9");
    INSERT("customer", "id:5, code:10");
    INSERT("customer", "id:6, code:null");
    replay();
    SERVE(LISTEN);
    expect_json(ASK_JSON("/v1/instances/Customer?limit=1"), "{iids:[''], next:''}");
    expect_json(ASK_JSON("/v1/instances/Customer?limit=1&after="), "{iids:['10'], next:'10'}");
    expect_json(ASK_JSON("/v1/instances/Customer?limit=2&after=10"),
                "{iids:['9', 'b'], next:null}");
    expect_json(ASK_JSON("/v1/instances/Customer/"), "{id:3, code:''}");
}

TEST(row_leads_to_its_iids)
{
    serve_shop();
    json_t *places = json_object_get(ASK_JSON("/v1/explain?table=orders&key=10"), "places");
    expect_json(json_object_get(json_array_get(places, 0), "iids"), "['1']");
}

TEST(instance_is_never_half_of_one_commit_and_half_of_another)
{
    write_shop_staging();
    INSERT("customer", "id:1, version:0");
    INSERT("orders", "id:10, customer_id:1, version:0");
    replay();
    SERVE(LISTEN);
    enum {
        LAST = 300
    };
    for (int version = 1; version <= LAST; version++) {
        UPDATE("customer", format("id:1, version:%d", version));
        UPDATE("orders", format("id:10, customer_id:1, version:%d", version));
    }
    process *writer =
        START_IIDFINDER("replay", ON_STORE, "--batch-messages", "2", write_capture("more.jsonl"));
    for (long version = 0, ended = false; version < LAST; ended = process_has_ended(writer)) {
        json_t *root = ASK_JSON(ONE);
        json_t *order = json_array_get(json_object_get(root, "orders"), 0);
        version = integer_member(root, "version");
        /* A batch may be cut short, but the customer's change always comes first. */
        assert_in_range(version - integer_member(order, "version"), 0, 1);
        assert_true(!ended || version == LAST);
    }
}

TEST(sync_is_done_by_the_running_writer)
{
    write_counting_staging("INSERT INTO runs VALUES (1)");
    INSERT("customer", "id:1");
    const char *brokers = start_cluster();
    process *run = await_server(START_RUN(brokers, LISTEN, "--sync-mode", "off"));
    WAIT_UNTIL(send_request((request){.path = ONE}).status == 200);
    expect_contains(ASK(200, ONE).body, "\"state\":\"due\"");
    expect_number("due", (long)metric("syncs{store=\"store\",lu=\"Customer\",state=\"due\"}"), 1);
    expect_json(ASK_JSON("/v1/sync/Customer/1", "POST"), "{state:'current', reason:''}");
    ASK(200, "/v1/sync/Customer/1", .body = "{}");
    expect_json(ASK_JSON(ONE), "{id:1, runs:[{n:1}]}");
    ASK(200, "/v1/sync/Customer/1?mode=force", "POST");
    expect_json(ASK_JSON(ONE), "{id:1, runs:[{n:1}, {n:1}]}");
    ASK(404, "/v1/sync/Customer/2", "POST");
    ASK(400, "/v1/sync/Nobody/1", "POST");
    expect_exit(process_stop(run, SIGTERM), EXIT_DONE);

    SERVE(LISTEN);
    expect_contains(ASK(409, "/v1/sync/Customer/1", "POST").body, "no writer");
    const char *labels = "{store=\"store\",function=\"Customer.fnCount\"}";
    expect_number("calls", (long)metric(format("function_calls_total%s", labels)), 2);
    assert_true(metric(format("function_seconds_total%s", labels)) > 0);
}

TEST(failed_sync_is_an_outcome)
{
    write_counting_staging("INSERT INTO runs VALUES (json('{'))");
    INSERT("customer", "id:1");
    await_server(START_RUN(start_cluster(), LISTEN));
    WAIT_UNTIL(send_request((request){.path = ONE}).status == 200);
    expect_json(ASK_JSON("/v1/sync/Customer/1", "POST"),
                "{state:'failed', reason:'fnCount: malformed JSON'}");
    expect_number("failed", (long)metric("syncs{store=\"store\",lu=\"Customer\",state=\"failed\"}"),
                  1);
}

TEST(metrics_count_what_the_store_holds_and_hold_no_row_value)
{
    open_shop();
    INSERT("orders", "id:10, customer_id:'secret parent'");
    INSERT("orders", "note:'secret note'");
    expect_exit(replay_with(WORDS("--batch-messages", "1")), EXIT_DEAD_LETTERS);
    SERVE(LISTEN);
    const char *orders = "{store=\"store\",lu=\"Customer\",table=\"orders\"}";
    expect_number("messages", (long)metric("messages_total{store=\"store\"}"), 4);
    expect_number("letters", (long)metric("dead_letters{store=\"store\"}"), 1);
    expect_number("writers", (long)metric("writer_up{store=\"store\"}"), 0);
    expect_number("orphans", (long)metric(format("orphans%s", orders)), 1);
    double age = metric(format("orphan_age_seconds%s", orders));
    assert_true(age > 0 && age < 3600);
    double timed = metric("commit_seconds_count{store=\"store\"}");
    assert_true(timed >= 3 && timed < metric("commits_total{store=\"store\"}"));
    assert_true(metric("commit_seconds_bucket{store=\"store\",le=\"+Inf\"}") == timed);
    assert_null(strstr(ASK(200, "/metrics").body, "secret"));
}

TEST(lag_is_given_in_messages_and_seconds)
{
    open_shop();
    INSERT("customer", "name:'no key'");
    INSERT("customer", "id:3");
    const char *brokers = start_cluster();
    RUN_TO_END(EXIT_FAILED, brokers, "--on-error", "stop");
    SERVE(LISTEN);
    const char *lag =
        "lag_messages{store=\"store\",topic=\"shop.public.customer\",partition=\"0\"}";
    expect_number("lag", (long)metric(lag), 2);
    double seconds = metric("lag_seconds{store=\"store\"}");
    assert_true(seconds > 0 && seconds < 3600);
    RUN_TO_END(EXIT_DEAD_LETTERS, brokers);
    assert_true(metric(lag) == 0 && metric("lag_seconds{store=\"store\"}") == 0);
}

TEST(server_follows_a_migration)
{
    const char *tables = "<table name='customer' key='id'><table name='orders' key='id'>"
                         "<link column='%s' parent='id'/></table></table>";
    write_customer_staging(format(tables, "buyer"));
    INSERT("customer", "id:1");
    INSERT("orders", "id:10, buyer:1, payer:2");
    INSERT("orders", "id:11, buyer:2, payer:1");
    replay();
    SERVE(LISTEN);
    expect_json(ASK_JSON(ONE), "{id:1, orders:[{id:10, buyer:1, payer:2}]}");
    write_customer_staging(format(tables, "payer"));
    IIDFINDER(EXIT_DONE, "migrate", ON_STORE);
    expect_json(ASK_JSON(ONE), "{id:1, orders:[{id:11, buyer:2, payer:1}]}");
}

TEST(server_follows_a_new_local_table)
{
    write_customer_staging("<table name='customer' key='id'/>");
    INSERT("customer", "id:1");
    replay();
    SERVE(LISTEN);
    expect_json(ASK_JSON(ONE), "{id:1}");
    write_counting_staging("INSERT INTO runs VALUES (1)");
    INSERT("customer", "id:2");
    replay();
    expect_json(ASK_JSON(ONE), "{id:1, runs:[{n:1}]}");
}

TEST(server_follows_a_replaced_store_and_is_not_ready_without_one)
{
    serve_shop();
    ASK(200, ONE);
    ASK(200, "/readyz");
    discard_store();
    WAIT_UNTIL(send_request((request){.path = "/readyz"}).status == 503);
    ASK(200, "/healthz");
    expect_contains(ASK(503, ONE).body, "there is no store");
    INSERT("customer", "id:1, name:'restored'");
    replay();
    expect_contains(ASK(200, ONE).body, "restored");
    ASK(200, "/readyz");
}
