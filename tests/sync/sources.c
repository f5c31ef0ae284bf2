/* Extraction, tracing and populations, against whichever database this is linked with. */
#include "source_shop.h"

#define GATE "decision='fnIIDFCheckExtractFromSourceInd'"
#define NO_EXTRACTION "connection='none' "
#define INVOICES(attributes)                                                                       \
    LOCAL("t", "key='id'",                                                                         \
          POPULATION("name='billed' connection='source' " attributes,                              \
                     "SELECT invoice.id, region AS a FROM invoice, customer"                       \
                     " WHERE customer.id = customer_id AND customer_id = :iid"))

static outcome replay_first_customer(void)
{
    INSERT("customer", "id:1, kind:'private'");
    return REPLAY(WITH_SOURCE);
}

static process *start_with_first_customer(void)
{
    process *consumer = start_consumer(WORDS(WITH_SOURCE));
    INSERT("customer", "id:1, kind:'private'");
    feed(consumer);
    return consumer;
}

TEST(new_instance_is_extracted_down_the_links_before_its_enrichments_run)
{
    open_source_shop();
    PROJECT(.shared = FUNCTION("enrichment", "fn",
                               "INSERT INTO runs SELECT 'sum=' || sum(total) FROM orders"),
            .orders = ENRICHMENT("fn"));
    replay_first_customer();
    EXPECT_ROWS("orders", "id total", "1: 10 5", "1: 11 6");
    EXPECT_ROWS("line", "id", "1: 100", "1: 110");
    expect_run_order("1", "sum=11");
    expect_total("messages", 1);
    UPDATE("orders", "id:10, total:1");
    REPLAY(WITH_SOURCE);
    expect_run_order("1", "sum=11 sum=7");
}

TEST(more_parents_than_one_query_takes_and_more_instances_than_are_read_at_once)
{
    open_source_shop();
    source_execute(
        "WITH RECURSIVE n(i) AS (SELECT 1000 UNION ALL SELECT i + 1 FROM n WHERE i < 1449)"
        " INSERT INTO orders SELECT i, 1, 1 FROM n;"
        "INSERT INTO line SELECT id, id FROM orders WHERE id >= 1000;"
        "INSERT INTO customer SELECT id, 'private' FROM orders WHERE id >= 1000;"
        "INSERT INTO note SELECT id, id FROM orders WHERE id >= 1000");
    PROJECT(.lu = "");
    for (int id = 1000; id < 1450; id++)
        INSERT("customer", format("id:%d", id));
    replay_first_customer();
    expect_count("line", "rows", 452);
    expect_count("note", "rows", 450);
}

TEST(orphan_is_traced_to_its_instance_which_is_extracted)
{
    open_source_shop();
    PROJECT(.lu = GATE);
    INSERT("line", "id:201, order_id:20");
    INSERT("line", "id:900, order_id:90");
    REPLAY(WITH_SOURCE);
    EXPECT_ROWS("customer", "kind", "2: 'business'");
    EXPECT_ROWS("line", "id", "2: 200", "2: 201");
    expect_count("line", "orphans", 1);
}

TEST(deleted_instance_is_not_brought_back_from_a_source_that_lags)
{
    open_source_shop();
    PROJECT(.lu = "");
    replay_first_customer();
    DELETE("customer", "id:1");
    REPLAY(WITH_SOURCE);
    expect_total("instances", 0);
}

TEST(sync_extracts_an_instance_that_the_store_lacks)
{
    open_source_shop();
    PROJECT(.lu = "");
    REPLAY(WITH_SOURCE);
    expect_contains(
        IIDFINDER(EXIT_DONE, "get", "--store", "store", WITH_SOURCE, "--sync", "Customer", "2")
            .output,
        "business");
    process *consumer = start_consumer(WORDS(WITH_SOURCE));
    UPDATE("orders", "id:20, total:8");
    feed(consumer);
    SYNC(EXIT_DONE, "1");
    SYNC(EXIT_NO_INSTANCE, "9");
    expect_exit(process_finish(consumer), EXIT_DONE);
    EXPECT_ROWS("orders", "id total", "1: 10 5", "1: 11 6", "2: 20 8");
}

TEST(gate_allows_a_first_sync_and_force_and_extraction_never_deletes)
{
    open_source_shop();
    PROJECT(.shared = DECISION("fnYes", "SELECT 1"), .lu = GATE, .on_orders = "decision='fnYes'");
    replay_first_customer();
    source_execute("UPDATE orders SET total = 50; DELETE FROM orders WHERE id = 11");
    INSERT("note", "id:1, customer_id:1");
    REPLAY(WITH_SOURCE);
    EXPECT_ROWS("orders", "id total", "1: 10 5", "1: 11 6");
    SYNC(EXIT_DONE, WITH_SOURCE, "1", "--mode=force");
    EXPECT_ROWS("orders", "id total", "1: 10 50", "1: 11 6");
}

TEST(gate_allows_a_changed_structure)
{
    open_source_shop();
    PROJECT(.lu = GATE, .rest = INVOICES(""));
    replay_first_customer();
    PROJECT(.lu = GATE, .rest = LOCAL("t", "key='id'",
                                      POPULATION("name='billed' connection='source'",
                                                 "SELECT max(id) AS id FROM invoice")));
    REPLAY(WITH_SOURCE);
    EXPECT_ROWS("t", "id", "1: 52");
}

TEST(gate_holds_every_read_while_its_global_is_false)
{
    open_source_shop();
    PROJECT(.shared =
                "<global name='EXTRACT_FROM_SOURCE_IND' value='false' environment='production'/>",
            .lu = GATE, .rest = INVOICES(""));
    INSERT("line", "id:201, order_id:20");
    replay_first_customer();
    SYNC(EXIT_DONE, WITH_SOURCE, "1", "--mode=force");
    expect_state("1", "held", "fnIIDFCheckExtractFromSourceInd");
    expect_total("instances", 1);
    expect_no_rows("orders");
    REPLAY(WITH_SOURCE, "--environment=open");
    expect_text(query("SELECT id FROM t WHERE _iid = '1'"), "51");
    expect_text(query("SELECT count(*) FROM orders WHERE _iid = '1'"), "2");
}

TEST(own_decision_says_at_each_sync_whether_a_table_is_read)
{
    open_source_shop();
    PROJECT(.shared = DECISION("fnNoted", "SELECT count(*) FROM note"),
            .on_orders = "decision='fnNoted'");
    replay_first_customer();
    expect_no_rows("orders");
    for (int total = 1; total <= 2; total++) {
        source_execute(format("UPDATE orders SET total = %d", total));
        INSERT("note", format("id:%d, customer_id:1", total));
        REPLAY(WITH_SOURCE);
        EXPECT_ROWS("orders", "total", format("1: %d", total), format("1: %d", total));
    }
}

TEST(interval_reads_the_source_again_with_no_message)
{
    open_source_shop();
    PROJECT(.lu = NO_EXTRACTION, .rest = INVOICES("interval='50ms'"));
    process *consumer = start_with_first_customer();
    WAIT_UNTIL(strcmp(query("SELECT a FROM t"), "north") == 0);
    source_execute("UPDATE invoice SET region = 'east'");
    WAIT_UNTIL(strcmp(query("SELECT a FROM t"), "east") == 0);
    expect_exit(process_finish(consumer), EXIT_DONE);
}

TEST(unavailable_source_is_never_read)
{
    open_source_shop();
    PROJECT(.lu = "sourceAvailable='false' timeout='1h'", .rest = INVOICES(""));
    lock_source();
    INSERT("line", "id:201, order_id:20");
    replay_first_customer();
    SYNC(EXIT_NO_INSTANCE, WITH_SOURCE, "2", "--mode=force");
    expect_state("1", "held", "sourceAvailable");
    expect_no_rows("orders");
}

TEST(keys_changed_deleted_or_truncated_since_the_read_began_keep_what_the_stream_gave)
{
    open_source_shop();
    source_execute(
        "INSERT INTO orders VALUES (12, 1, 8), (13, 1, 9); INSERT INTO note VALUES (1, 1)");
    PROJECT(.lu = "timeout='1h'");
    process *lock = lock_source();
    process *consumer = start_with_first_customer();
    WAIT_UNTIL(has_state("1", "waiting"));
    UPDATE("orders", "id:10, customer_id:1, total:99");
    DELETE("orders", "id:11");
    UPDATE("orders", "id:13, customer_id:1");
    TRUNCATE("note");
    feed(consumer);
    process_finish(lock);
    expect_exit(process_finish(consumer), EXIT_DONE);
    EXPECT_ROWS("orders", "id total", "1: 10 99", "1: 12 8", "1: 13 9");
    expect_no_rows("note");
    expect_state("1", "current", NULL);
}

TEST(instance_deleted_during_its_read_stays_deleted)
{
    open_source_shop();
    source_execute("DELETE FROM orders"); /* or they would be traced, in a read that begins later */
    PROJECT(.lu = "timeout='1h'");
    process *lock = lock_source();
    process *consumer = start_with_first_customer();
    WAIT_UNTIL(has_state("1", "waiting"));
    DELETE("customer", "id:1");
    feed(consumer);
    process_finish(lock);
    expect_exit(process_finish(consumer), EXIT_DONE);
    expect_total("instances", 0);
}

TEST(slow_source_holds_up_only_the_syncs_that_need_it_and_a_kill_loses_none)
{
    open_source_shop();
    PROJECT(.shared = COUNTER("fn") DECISION("fnFirst", "SELECT iid() = 1"),
            .lu = NO_EXTRACTION "timeout='1h'", .customer = ENRICHMENT("fn"),
            .rest = INVOICES("decision='fnFirst'"));
    process *lock = lock_source();
    process *consumer = start_with_first_customer();
    INSERT("customer", "id:2");
    INSERT("orders", "id:10, customer_id:1");
    feed(consumer);
    WAIT_UNTIL(count_runs("2", "fn") == 1);
    EXPECT_ROWS("orders", "id", "1: 10");
    expect_state("1", "waiting", "source");
    process_stop(consumer, SIGKILL);
    process_finish(lock);
    REPLAY(WITH_SOURCE);
    EXPECT_ROWS("t", "id", "1: 51");
    expect_runs("1", "fn", 1);
}

TEST(hung_source_fails_the_sync_at_the_timeout_and_is_tried_again)
{
    open_source_shop();
    PROJECT(.lu = "timeout='1s'");
    process *lock = lock_source();
    process *consumer = start_with_first_customer();
    WAIT_UNTIL(has_state("1", "failed"));
    process_finish(lock);
    WAIT_UNTIL(has_state("1", "current"));
    expect_exit(process_finish(consumer), EXIT_DONE);
    expect_count("orders", "rows", 2);
}

TEST(dead_source_fails_syncs_but_not_the_stream_and_the_next_start_catches_up)
{
    const char *connection = open_source_shop();
    configure_source(database_unreachable());
    PROJECT(.shared = COUNTER("fn"), .customer = ENRICHMENT("fn"));
    INSERT("line", "id:201, order_id:20");
    expect_contains(replay_first_customer().errors, "cannot trace");
    expect_state("1", "failed", "extraction: connection source");
    expect_runs("1", "fn", 0);
    configure_source(connection);
    REPLAY(WITH_SOURCE);
    EXPECT_ROWS("runs", "name", "1: 'fn'", "2: 'fn'");
    expect_count("line", "rows", 4);
}

TEST(ignored_exception_keeps_the_last_good_rows_and_runs_the_rest)
{
    open_source_shop();
    PROJECT(.shared = COUNTER("fn"), .lu = "ignoreSourceException='true'",
            .customer = ENRICHMENT("fn"), .rest = INVOICES(""));
    replay_first_customer();
    source_execute("ALTER TABLE invoice RENAME TO away; UPDATE away SET region = 'east'");
    SYNC(EXIT_DONE, WITH_SOURCE, "1", "--mode=force");
    expect_state("1", "stale", "population t.billed");
    EXPECT_ROWS("t", "a", "1: 'north'");
    expect_runs("1", "fn", 2);
    source_execute("ALTER TABLE away RENAME TO invoice");
    REPLAY(WITH_SOURCE);
    EXPECT_ROWS("t", "a", "1: 'east'");
    expect_state("1", "current", NULL);
}

TEST(connection_of_the_environment_wins_and_a_missing_one_is_named)
{
    const char *connection = open_source_shop();
    PROJECT(.rest = INVOICES(""));
    INSERT("customer", "id:1");
    replay();
    expect_state("1", "failed", "[connections]");
    write_file("source.ini", format("[connections.dev]\nsource = %s\n[connections]\nsource = %s\n",
                                    connection, database_unreachable()));
    REPLAY(WITH_SOURCE);
    expect_state("1", "failed", "connection source");
    REPLAY(WITH_SOURCE, "--environment=dev");
    EXPECT_ROWS("t", "id", "1: 51");
}

TEST(globals_are_bound_as_parameters_and_a_change_to_one_reads_again)
{
    open_source_shop();
    PROJECT(.shared = "<global name='REGION' scope='instance'/>", .lu = NO_EXTRACTION,
            .customer = "<set global='REGION'>SELECT kind FROM customer</set>",
            .rest =
                LOCAL("t", "",
                      POPULATION("connection='source'",
                                 "SELECT id, ':text?' AS a FROM invoice WHERE region = :REGION")));
    INSERT("customer", "id:1, kind:'north'");
    INSERT("customer", "id:2, kind:'x\\u0027 OR \\u0027\\u0027 = \\u0027'");
    REPLAY(WITH_SOURCE);
    EXPECT_ROWS("t", "id a", "1: 51 ':text?'");
    expect_state("2", "current", NULL);
    UPDATE("customer", "id:1, kind:'south'");
    REPLAY(WITH_SOURCE);
    EXPECT_ROWS("t", "id", "1: 52");
}

TEST(names_are_found_in_the_databases_case_and_merged_sources_are_not_extracted)
{
    open_source_shop();
    write_customer_staging(
        "<table name='customer' source='PUBLIC.CUSTOMER' key='ID'>"
        "<table name='orders' source='public.order*' key='id'><link column='customer_id' "
        "parent='ID'/></table>"
        "<table name='invoice' key='id'><link column='CUSTOMER_ID' parent='ID'/></table></table>");
    replay_first_customer();
    EXPECT_ROWS("invoice", "id", "1: 51");
    expect_no_rows("orders");
}

TEST(values_keep_their_types_and_length)
{
    open_source_shop();
    const char *words = format("%s\xc3\xa9%s", repeat('a', 8190), repeat('b', 9000));
    source_execute(format(
        "ALTER TABLE note ADD big bigint; ALTER TABLE note ADD ratio double precision;"
        "ALTER TABLE note ADD flag boolean; ALTER TABLE note ADD day date;"
        "ALTER TABLE note ADD seen timestamp; ALTER TABLE note ADD code text;"
        "ALTER TABLE note ADD words text;"
        "INSERT INTO note VALUES (1, 1, 9007199254740993, 0.25, true, '2026-02-03',"
        " '2026-02-03 04:05:06.5', '007', '%s'), (2, 1, NULL, NULL, false, NULL, NULL, '', NULL)",
        words));
    PROJECT(.lu = "");
    replay_first_customer();
    EXPECT_ROWS("note", "big ratio flag day seen code",
                "1: 9007199254740993 0.25 true '2026-02-03' '2026-02-03T04:05:06.5' '007'",
                "1: null null false null null ''");
    expect_text(query("SELECT words FROM note WHERE id = 1"), words);
}

TEST(extracted_rows_obey_declared_columns_and_fire_triggers)
{
    open_source_shop();
    source_execute("ALTER TABLE orders ADD secret text; ALTER TABLE orders ADD day date;"
                   "UPDATE orders SET secret = 'not to be stored', day = '2026-01-01'");
    PROJECT(.shared =
                FUNCTION("trigger", "fn", "INSERT INTO runs VALUES (:operation || new('id'))"),
            .orders = "<column name='secret' keep='false'/><column name='day' "
                      "type='date'/><trigger function='fn'/>");
    replay_first_customer();
    UPDATE("orders", "id:10, day:20454");
    REPLAY(WITH_SOURCE);
    EXPECT_ROWS("orders", "day", "1: '2026-01-01'", "1: '2026-01-01'");
    expect_run_order("1", "insert10 insert11");
    assert_false(store_files_contain("not to be stored"));
}

TEST(iid_and_links_of_several_columns_are_traced_and_extracted)
{
    open_source_shop();
    source_execute("CREATE TABLE account (region text, n integer); CREATE TABLE entry (id integer, "
                   "region text, n integer);"
                   "INSERT INTO account VALUES ('a:b', 1), ('a:b', 2), ('c', 1);"
                   "INSERT INTO entry VALUES (1, 'a:b', 1), (2, 'a:b', 2), (3, 'c', 1)");
    write_customer_staging(
        "<table name='account' key='region n'><table name='entry' key='id'>"
        "<link column='n' parent='n'/><link column='region' parent='region'/></table></table>");
    INSERT("entry", "id:4, region:'a:b', n:2");
    REPLAY(WITH_SOURCE);
    EXPECT_ROWS("entry", "id", "a\\:b:2: 2", "a\\:b:2: 4");
}

TEST(table_that_a_switch_feeds_is_not_extracted)
{
    open_source_shop();
    write_staging(FUNCTION(
        "switch", "fn",
        "SELECT 'orders'") "<switch topic='shop.public.document' function='fn' sharedKeys='true'/>"
                           "<lu name='Customer'><table name='customer' key='id'>"
                           "<table name='orders' key='id' topic='shop.public.document'>"
                           "<link column='customer_id' parent='id'/></table>"
                           "<table name='invoice' key='id'><link column='customer_id' "
                           "parent='id'/></table>"
                           "</table></lu>");
    INSERT("document", "id:12, customer_id:1");
    replay_first_customer();
    EXPECT_ROWS("invoice", "id", "1: 51");
    EXPECT_ROWS("orders", "id", "1: 12");
}

TEST(iid_that_the_source_cannot_hold_harms_no_other_read)
{
    open_source_shop();
    PROJECT(.lu = "");
    INSERT("customer", "id:0.5");
    INSERT("customer", "id:'none'");
    INSERT("customer", "id:2");
    REPLAY(WITH_SOURCE);
    expect_state("2", "current", NULL);
    EXPECT_ROWS("orders", "id", "2: 20");
}

TEST(source_population_whose_columns_do_not_fit_fails_the_sync)
{
    open_source_shop();
    PROJECT(.rest =
                LOCAL("t", "", POPULATION("connection='source'", "SELECT region FROM invoice")));
    replay_first_customer();
    expect_state("1", "failed", "no column \"region\"");
}
