#include "source_shop.h"

#include <unistd.h>

const char *open_source_shop(void)
{
    const char *connection = database_create();
    source_execute(
        "CREATE TABLE customer (id integer PRIMARY KEY, kind text);"
        "CREATE TABLE orders (id integer PRIMARY KEY, customer_id integer, total integer);"
        "CREATE TABLE line (id integer PRIMARY KEY, order_id integer);"
        "CREATE TABLE note (id integer PRIMARY KEY, customer_id integer);"
        "CREATE TABLE invoice (id integer PRIMARY KEY, customer_id integer, region text);"
        "INSERT INTO customer VALUES (1, 'private'), (2, 'business');"
        "INSERT INTO orders VALUES (10, 1, 5), (11, 1, 6), (20, 2, 7);"
        "INSERT INTO line VALUES (100, 10), (110, 11), (200, 20);"
        "INSERT INTO invoice VALUES (51, 1, 'north'), (52, 2, 'south');");
    configure_source(connection);
    return connection;
}

void configure_source(const char *connection)
{
    write_file("source.ini", format("[connections]\nsource = %s\n", connection));
}

const char *source_execute(const char *sql)
{
    process *client = database_client();
    process_feed(client, format("%s;\n", sql));
    return expect_exit(process_finish(client), EXIT_DONE).output;
}

process *lock_source(void)
{
    process *client = database_client();
    process_feed(client, database_lock_sql);
    WAIT_UNTIL(unlink("locked") == 0);
    return client;
}
