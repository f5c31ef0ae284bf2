/* `verify` on a sound store, and on one that is damaged in each way. */
#include "project.h"

#include <stdio.h>
#include <stdlib.h>

#define VERIFY(status, ...) IIDFINDER(status, "verify", "--store", "store", __VA_ARGS__)

static void fill_store(void)
{
    open_shop();
    INSERT("orders", "id:10, customer_id:1");
    INSERT("orders", "id:20, customer_id:2");
    INSERT("orders", "id:30, customer_id:3");
    INSERT("orders", "id:40, customer_id:null");
    INSERT("line", "id:100, order_id:10, product_id:'p'");
    INSERT("line", "id:101, order_id:10, product_id:'p'");
    INSERT("line", "id:200, order_id:20, product_id:'p'");
    INSERT("product", "id:'p', name:'pen'");
    UPDATE("product", "id:'q'");
    replay();
}

static void run_sql(const char *sql)
{
    expect_exit(process_finish(
                    process_start("sqlite3", WORDS("-init", "/dev/null", "store/store.db", sql))),
                EXIT_DONE);
}

static void expect_damage(const char *sql, const char *report)
{
    run_sql(".backup sound.db");
    run_sql(sql);
    expect_contains(VERIFY(EXIT_FAILED, NULL).output, report);
    run_sql(".restore sound.db");
}

TEST(sound_store_has_no_differences_while_its_writer_runs)
{
    fill_store();
    process *consumer = start_consumer(NULL);
    UPDATE("orders", "id:10, customer_id:2");
    feed(consumer);
    expect_contains(VERIFY(EXIT_DONE, NULL).output, "no differences in 11 rows");
    expect_exit(process_finish(consumer), EXIT_DONE);
}

TEST(each_kind_of_damage_is_reported)
{
    fill_store();
    expect_damage("DELETE FROM _links_1 WHERE c1 = 10",
                  "links: Customer.orders: entries that are missing: 1, at [1,10]");
    expect_damage("INSERT INTO _links_1 VALUES (2, 10)",
                  "links: Customer.orders: entries that should not be there: 1, at [2,10]");
    expect_damage("UPDATE _route_1 SET c1 = '2' WHERE c0 = 10",
                  "routes: Customer.orders by id: entries that are missing: 1, at [10,\"1\",1]");
    expect_damage("UPDATE _route_2 SET row_count = 1",
                  "routes: Customer.line by product_id: entries that should not be there: 1, at "
                  "[\"p\",\"1\",1]");
    expect_damage("DELETE FROM _holdings_0 WHERE c0 = '2'",
                  "holdings: Customer.customer by id: entries that are missing: 1, at [\"2\",2]");
    expect_damage("DELETE FROM _waiting_1", "orphans: Customer.orders: entries that are missing");
    expect_damage("DELETE FROM _rows_0 WHERE c0 = 1",
                  "routes: Customer.line by product_id: entries that should not be there");
    expect_damage("UPDATE _rows_1 SET meta = NULL", "rows that no commit wrote: 4");
    expect_damage("INSERT INTO _dead_letter(origin) VALUES ('')", "dead letters: counted as 0");
    for (const char *const *name = WORDS("rows", "incomplete", "members", "instances"); *name;
         name++)
        expect_damage(format("UPDATE _count SET value = 99 WHERE name = '%s'", *name),
                      "counted as 99");
    VERIFY(EXIT_DONE, NULL);
}

TEST(damaged_page_is_reported_as_json)
{
    fill_store();
    long page =
        strtol(query("SELECT rootpage FROM sqlite_schema WHERE name = '_rows_1'"), NULL, 10);
    run_sql("PRAGMA wal_checkpoint(TRUNCATE)");
    FILE *file = fopen("store/store.db", "r+b");
    fseek(file, (page - 1) * 8192, SEEK_SET);
    fputs(repeat('x', 64), file);
    fclose(file);
    const json_t *report = parse_json(VERIFY(EXIT_FAILED, "--json").output);
    assert_true(json_is_false(json_object_get(report, "ok")));
    expect_text(string_member(json_array_get(json_object_get(report, "differences"), 0), "check"),
                "file");
}

TEST(iids_of_several_columns_and_conditions_are_worked_out_again)
{
    write_customer_staging(
        "<table name='account' key='id' iid='region n' where='open'><column name='n' "
        "type='binary'/>"
        "<table name='entry' key='id' where='amount > 0'><link column='account' parent='id'/>"
        "</table></table>");
    INSERT("account", "id:1, region:'a:\\\\b', n:'AP8=', open:true");
    INSERT("account", "id:2, region:'a:\\\\b', n:'AP8=', open:true");
    INSERT("account", "id:3, region:7, n:'AQ==', open:false");
    INSERT("account", "id:4, region:null, n:'AQ==', open:true");
    for (int id = 1; id <= 4; id++)
        INSERT("entry", format("id:%d, account:%d, amount:%d", id, id, id - 1));
    replay();
    VERIFY(EXIT_DONE, NULL);
    expect_damage("UPDATE _rows_1 SET c2 = 5 WHERE c0 = 1",
                  "links: Customer.entry: entries that are missing: 1, at [1,1]");
    expect_damage("UPDATE _count SET value = 9 WHERE name = 'filtered'", "fail its where");
}
