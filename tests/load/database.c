/* `load` and `verify --source` on whichever database this is linked with. */
#include "source_shop.h"

#define LOAD(status, ...) IIDFINDER(status, "load", ON_STORE, WITH_SOURCE, __VA_ARGS__)
#define VERIFY(status) IIDFINDER(status, "verify", "--store", "store", "--source", WITH_SOURCE)
#define COUNT_TO(most)                                                                             \
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < " #most ") "

static void open_project(void)
{
    open_source_shop();
    PROJECT(.lu = "sourceAvailable='false'");
}

TEST(all_tables_are_loaded_whatever_source_available_says)
{
    open_project();
    expect_contains(LOAD(EXIT_DONE, NULL).errors, "public.orders: read 3 rows");
    EXPECT_ROWS("orders", "id total", "1: 10 5", "1: 11 6", "2: 20 7");
    EXPECT_ROWS("line", "id", "1: 100", "1: 110", "2: 200");
}

TEST(source_that_lags_undoes_no_change_unless_told_to_overwrite)
{
    open_project();
    INSERT("orders", "id:10, customer_id:2, total:50");
    DELETE("orders", "id:11");
    UPDATE("orders", "id:20, total:70");
    replay();
    LOAD(EXIT_DONE, "customer", "orders");
    EXPECT_ROWS("orders", "id total", "2: 10 50", "2: 20 70");
    expect_count("orders", "incomplete", 0);
    expect_no_rows("line");
    LOAD(EXIT_DONE, "orders", "--overwrite");
    EXPECT_ROWS("orders", "id total", "1: 10 5", "1: 11 6", "2: 20 7");
}

TEST(consumer_that_is_behind_the_source_ends_where_the_source_is)
{
    open_project();
    LOAD(EXIT_DONE, NULL);
    UPDATE("orders", "id:10, total:1");
    DELETE("orders", "id:10");
    INSERT("orders", "id:10, customer_id:1, total:5");
    UPDATE("orders", "id:11, total:6", .before = "id:9");
    replay();
    EXPECT_ROWS("orders", "id total", "1: 10 5", "1: 11 6", "2: 20 7");
}

TEST(key_of_several_columns_is_followed_through_many_pieces)
{
    open_source_shop();
    source_execute("CREATE TABLE \"Part\" (n integer, \"o'k\" text, at timestamp,"
                   " PRIMARY KEY (\"o'k\", at, n));" COUNT_TO(
                       1000) "INSERT INTO \"Part\" SELECT"
                             " i, 'a''' || (i % 3), '2026-01-01 10:00:00.5' FROM n");
    write_customer_staging("<table name='Part' key=\"n at o'k\"/>");
    expect_contains(LOAD(EXIT_DONE, NULL).errors, "read 1,000 rows");
    expect_total("instances", 1000);
    VERIFY(EXIT_DONE);
}

TEST(killed_load_carries_on_and_keeps_what_was_deleted_meanwhile)
{
    open_project();
    source_execute(COUNT_TO(40000) "INSERT INTO note SELECT i, 1 FROM n");
    replay();
    process *load = START_IIDFINDER("load", ON_STORE, WITH_SOURCE, "note", "customer");
    WAIT_UNTIL(strcmp(query("SELECT count(*) > 0 FROM _rows_3"), "1") == 0);
    bool was_cut = process_stop(load, SIGKILL).status != EXIT_DONE &&
                   strcmp(query("SELECT count(*) FROM _load"), "0") != 0;
    DELETE("note", "id:40000");
    replay();
    const char *log = LOAD(EXIT_DONE, "note", "customer").errors;
    expect_contains(log, was_cut ? "read 40,000 rows, carrying on" : "read 40,000 rows");
    expect_count("note", "rows", 39999);
    expect_text(query("SELECT count(*) FROM _load"), "0");
}

TEST(load_that_failed_at_a_later_table_does_not_read_the_earlier_again)
{
    open_source_shop();
    source_execute("UPDATE invoice SET region = '?'");
    write_customer_staging("<table name='customer' key='id'><table name='invoice' key='id'>"
                           "<link column='customer_id' parent='id'/>"
                           "<column name='region' type='binary'/></table></table>");
    expect_contains(LOAD(EXIT_FAILED, NULL).errors, "a row of invoice: column \"region\"");
    source_execute("UPDATE invoice SET region = NULL; UPDATE customer SET kind = 'later'");
    LOAD(EXIT_DONE, NULL);
    EXPECT_ROWS("invoice", "id", "1: 51", "2: 52");
    EXPECT_ROWS("customer", "kind", "1: 'private'", "2: 'business'");
    LOAD(EXIT_DONE, NULL);
    EXPECT_ROWS("customer", "kind", "1: 'later'", "2: 'later'");
}

TEST(table_with_no_key_is_loaded_only_as_current_and_keeps_its_copies)
{
    open_source_shop();
    source_execute("CREATE TABLE tag (customer_id integer, word text);"
                   "INSERT INTO tag VALUES (1, 'a'), (1, 'a'), (2, 'b')");
    write_customer_staging("<table name='customer' key='id'><table name='tag' key='*'>"
                           "<link column='customer_id' parent='id'/></table></table>");
    expect_contains(LOAD(EXIT_DONE, NULL).errors, "tag is left out");
    LOAD(EXIT_USAGE, "tag");
    LOAD(EXIT_DONE, "tag", "--overwrite");
    write_file("tag.csv", "customer_id,word\n1,a\n2,b\n1,a\n");
    LOAD(EXIT_DONE, "--csv", "tag.csv", "--overwrite");
    EXPECT_ROWS("tag", "word", "1: 'a'", "1: 'a'", "2: 'b'");
    VERIFY(EXIT_DONE);
    DELETE("tag", "customer_id:1, word:'a'");
    replay();
    EXPECT_ROWS("tag", "word", "1: 'a'", "2: 'b'");
    expect_contains(VERIFY(EXIT_FAILED).output, "tag: rows that the store lacks: 1,");
}

TEST(verify_compares_the_stored_rows_with_the_source)
{
    open_project();
    source_execute("ALTER TABLE customer ADD price numeric; ALTER TABLE customer ADD seen text;"
                   "UPDATE customer SET price = 5, seen = '2026-01-01T00:00:00.5Z'");
    INSERT("customer", "id:1, kind:'private', price:5.0, seen:'2026-01-01T00:00:00.500000Z'");
    replay();
    LOAD(EXIT_DONE, NULL);
    VERIFY(EXIT_DONE);
    source_execute("UPDATE orders SET total = NULL WHERE id > 10; DELETE FROM line WHERE id = 110;"
                   "INSERT INTO note VALUES (7, 1)");
    expect_text(VERIFY(EXIT_FAILED).output,
                "source: public.orders: rows whose \"total\" differs: 2, at [11] [20]\n"
                "source: public.line: rows that the source lacks: 1, at [110]\n"
                "source: public.note: rows that the store lacks: 1, at [7]\n");
    IIDFINDER(EXIT_DONE, "verify", "--store", "store");
}

TEST(table_that_cannot_be_read_whole_is_refused)
{
    open_source_shop();
    source_execute("INSERT INTO invoice VALUES (53, 1, NULL)");
    write_customer_staging("<table name='invoice' key='region'/>");
    expect_contains(LOAD(EXIT_FAILED, NULL).errors, "NULL in its key");
    write_customer_staging("<table name='invoice' key='number'/>");
    expect_contains(LOAD(EXIT_FAILED, NULL).errors, "no column \"number\"");
    write_customer_staging("<table name='invoice' source='invoice*' key='id'/>");
    expect_contains(LOAD(EXIT_USAGE, NULL).errors, "several tables");
    write_customer_staging("<table name='invoice' key='id'/>");
    expect_contains(IIDFINDER(EXIT_USAGE, "load", ON_STORE).errors, "[connections]");
    configure_source(database_unreachable());
    expect_contains(LOAD(EXIT_FAILED, NULL).errors, "connection source");
}
