/* `init` on whichever database this is linked with. */
#include "source_shop.h"

#define INIT(status, ...) IIDFINDER(status, "init", WITH_SOURCE, "--root", __VA_ARGS__)

static void create_tables(const char *sql)
{
    configure_source(database_create());
    source_execute(sql);
}

/* Drafts, lints and loads. */
static const char *draft_and_load(const char *root)
{
    expect_contains(INIT(EXIT_DONE, root).errors, "skipped.operations=none");
    const json_t *lint =
        parse_json(IIDFINDER(EXIT_DONE, "check", "--staging=staging.xml", "--json").output);
    expect_json(json_object_get(lint, "findings"), "[]");
    IIDFINDER(EXIT_DONE, "load", ON_STORE, WITH_SOURCE, "--overwrite");
    return read_file("staging.xml", NULL);
}

TEST(draft_follows_children_down_and_lookups_up)
{
    create_tables(
        "CREATE TABLE customer (id integer PRIMARY KEY, born date);"
        "CREATE TABLE maker (id integer PRIMARY KEY);"
        "CREATE TABLE product (id integer PRIMARY KEY, maker_id integer REFERENCES maker);"
        "CREATE TABLE stock (id integer PRIMARY KEY, product_id integer REFERENCES product);"
        "CREATE TABLE orders (id integer PRIMARY KEY, customer_id integer REFERENCES customer);"
        "CREATE TABLE line (n integer, order_id integer REFERENCES orders (id),"
        " product_id integer REFERENCES product, PRIMARY KEY (n, order_id));"
        "CREATE TABLE visit (customer_id integer REFERENCES customer, page text);"
        "INSERT INTO customer VALUES (1, '2000-01-02'); INSERT INTO maker VALUES (8), (9);"
        "INSERT INTO product VALUES (5, 8); INSERT INTO orders VALUES (10, 1);"
        "INSERT INTO line VALUES (1, 10, 5); INSERT INTO visit VALUES (1, 'home')");
    const char *xml = draft_and_load("CUSTOMER");
    expect_contains(xml, "<column name=\"born\" type=\"date\"/>");
    expect_contains(xml, "maker\" key=\"id\" stored=\"false\"");
    expect_contains(xml, "visit\" key=\"*\"");
    assert_null(strstr(xml, "stock"));
    expect_json(get_instance("Customer", "1"),
                "{id:1, born:'2000-01-02', visit:[{customer_id:1, page:'home'}],"
                " orders:[{id:10, customer_id:1, line:[{n:1, order_id:10, product_id:5,"
                " product:[{id:5, maker_id:8, maker:[{id:8}]}]}]}]}");
}

TEST(table_that_has_the_iid_in_a_key_of_several_columns_is_first_level)
{
    create_tables("CREATE TABLE account (region text, n integer, PRIMARY KEY (region, n));"
                  "CREATE TABLE bill (r text, a integer, b integer, PRIMARY KEY (r, a, b),"
                  " FOREIGN KEY (a, r) REFERENCES account (n, region));"
                  "CREATE TABLE item (id integer PRIMARY KEY, x text, y integer, z integer,"
                  " FOREIGN KEY (x, y, z) REFERENCES bill);"
                  "INSERT INTO account VALUES ('eu', 1); INSERT INTO bill VALUES ('eu', 1, 2);"
                  "INSERT INTO item VALUES (3, 'eu', 1, 2)");
    draft_and_load("account");
    expect_json(get_instance("Account", "eu:1"), "{region:'eu', n:1, bill:[{r:'eu', a:1, b:2}],"
                                                 " item:[{id:3, x:'eu', y:1, z:2}]}");
}

TEST(cycles_are_named_and_two_keys_to_one_table_give_two_tables)
{
    create_tables(
        "CREATE TABLE person (id integer PRIMARY KEY, boss integer REFERENCES person);"
        "CREATE TABLE \"a--<b>.c\" (id integer PRIMARY KEY, who integer REFERENCES person);"
        "ALTER TABLE person ADD home integer REFERENCES \"a--<b>.c\";"
        "CREATE TABLE gift (id integer PRIMARY KEY, giver integer REFERENCES person,"
        " taker integer REFERENCES person)");
    const char *xml = INIT(EXIT_DONE, "person", "--staging", "-").output;
    expect_contains(xml, "person(boss) to person");
    expect_contains(xml, "<table name=\"gift_by_giver\"");
    expect_contains(xml, "<table name=\"gift_by_taker\"");
    write_file("staging.xml", xml);
    expect_contains(IIDFINDER(EXIT_DONE, "check", "--staging=staging.xml", "--graph").output,
                    "a--<b>_c");
}

TEST(init_overwrites_nothing_and_names_what_is_wrong)
{
    create_tables("CREATE TABLE customer (id integer PRIMARY KEY); CREATE TABLE log (id integer)");
    expect_contains(INIT(EXIT_USAGE, "custmer").errors, "did you mean \"customer\"");
    expect_contains(INIT(EXIT_USAGE, "log").errors, "no primary key");
    write_file("staging.xml", "mine");
    expect_contains(INIT(EXIT_USAGE, "customer").errors, "it exists");
    expect_text(read_file("staging.xml", NULL), "mine");
}
