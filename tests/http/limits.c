/* What one client may cost. */
#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "client.h"

#define ONE "/v1/instances/Customer/1"

static void fill_store(void)
{
    open_shop();
    replay();
}

static bool is_closed(int connection)
{
    char byte;
    ssize_t size = recv(connection, &byte, 1, MSG_DONTWAIT);
    return size == 0 || (size < 0 && errno != EAGAIN);
}

TEST(large_request_is_refused)
{
    fill_store();
    SERVE(LISTEN);
    ASK(414, format("%s%s", ONE, repeat('0', 33000)));
    ASK(431, ONE, .header = format("Padding: %s", repeat('0', 33000)));
    ASK(413, "/v1/sync/Customer/1", "POST", "Content-Length: 1000000000");
    ASK(0, "/v1/sync/Customer/1", .header = "Transfer-Encoding: chunked",
        .other_header = "Expect:", .body = repeat('0', 5000));
    ASK(200, ONE);
}

TEST(client_that_never_ends_its_request_is_dropped)
{
    fill_store();
    SERVE(LISTEN, "--client-limit", "200ms");
    int connection = open_connection();
    const char *start = "GET /healthz HTTP/1.1\r\nPadding: ";
    send(connection, start, strlen(start), MSG_NOSIGNAL);
    WAIT_UNTIL(send(connection, "0", 1, MSG_NOSIGNAL) < 0 || is_closed(connection));
    WAIT_UNTIL(send_request((request){.path = ONE}).status == 200);
}

TEST(connections_past_the_limit_are_closed_until_one_leaves)
{
    fill_store();
    SERVE(LISTEN, "--max-connections", "2");
    int first = open_connection();
    int second = open_connection();
    int third = open_connection();
    WAIT_UNTIL(is_closed(third));
    assert_false(is_closed(first) || is_closed(second));
    shutdown(first, SHUT_RDWR);
    WAIT_UNTIL(send_request((request){.path = ONE}).status == 200);
}

/* Each level repeats all of the next, so a few rows make a document of 100 to the power of 5. */
TEST(endless_read_is_stopped_and_the_next_is_served)
{
    const char *tables = "";
    for (int level = 0; level < 5; level++)
        tables = format("<table name='level%d' source='item' key='id'>"
                        "<link column='kind' parent='kind'/>%s</table>",
                        level, tables);
    write_customer_staging(format("<table name='customer' key='id'>%s</table>", tables));
    INSERT("customer", "id:1, kind:1");
    INSERT("customer", "id:2, kind:2");
    for (int id = 0; id < 100; id++)
        INSERT("item", format("id:%d, kind:1", id));
    replay();
    SERVE(LISTEN, "--read-limit", "100ms");
    answer given = ASK(503, ONE);
    expect_contains(given.body, "--read-limit");
    assert_non_null(header_of(given, "Retry-After"));
    expect_json(ASK_JSON("/v1/instances/Customer/2"), "{id:2, kind:2, level4:[]}");
}
