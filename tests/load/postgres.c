/* PostgreSQL's own types and schemas, through init, load and its own CSV. */
#include "source_shop.h"

static const char *customer_without_id(const char *iid)
{
    json_t *row = get_instance("Customer", iid);
    json_object_del(row, "id");
    return json_text(row);
}

TEST(row_is_the_same_from_a_message_with_no_schema_the_database_and_its_export)
{
    configure_source(database_create());
    source_execute(
        "CREATE TABLE customer (id bigint PRIMARY KEY, price numeric(10, 2), free numeric,"
        " huge numeric(30, 2), day date, micro timestamp, milli timestamp(3), zoned timestamptz,"
        " clock time, ok boolean, raw bytea, doc jsonb, token uuid, ratio float8, word varchar(9));"
        "INSERT INTO customer VALUES (2, 19.90, 1.5, 1234567890123456789.01, '2026-01-01',"
        " '2026-01-01 00:00:00.000001', '2026-01-01 00:00:00.5', '2026-01-01 02:00+02', "
        "'04:05:00.5',"
        " true, '\\x00ff', '{\"a\": 1}', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 2, '')");
    IIDFINDER(EXIT_DONE, "init", WITH_SOURCE, "--root", "customer");
    INSERT("customer",
           "id:1, price:'B8Y=', free:{scale:1, value:'Dw=='}, huge:'BrFOn4EvNmw1', day:20454,"
           " micro:1767225600000001, milli:1767225600500, zoned:'2026-01-01T00:00:00Z',"
           " clock:14700500000, ok:true, raw:'AP8=', doc:{a:1},"
           " token:'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', ratio:2.0, word:''");
    replay();
    IIDFINDER(EXIT_DONE, "load", ON_STORE, WITH_SOURCE);
    write_file("customer.csv",
               source_execute("UPDATE customer SET id = 3; SET timezone = 'Asia/Kolkata';"
                              "COPY customer TO STDOUT CSV HEADER"));
    IIDFINDER(EXIT_DONE, "load", ON_STORE, "--csv", "customer.csv");
    expect_text(customer_without_id("2"), customer_without_id("1"));
    expect_text(customer_without_id("3"), customer_without_id("1"));
}

TEST(root_is_found_across_schemas)
{
    configure_source(database_create());
    source_execute("CREATE SCHEMA old; CREATE TABLE old.customer (id int PRIMARY KEY);"
                   "CREATE TABLE customer (id int PRIMARY KEY);"
                   "CREATE TABLE note (id int PRIMARY KEY, owner int REFERENCES old.customer)");
    expect_contains(IIDFINDER(EXIT_USAGE, "init", WITH_SOURCE, "--root", "customer").errors,
                    "could be old.customer or public.customer");
    IIDFINDER(EXIT_DONE, "init", WITH_SOURCE, "--root", "old.customer");
    expect_contains(read_file("staging.xml", NULL), "source=\"public.note\"");
}
