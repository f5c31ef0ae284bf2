/* What is within a limit works, and what is past it is refused in bounded time and memory. */
#include <string.h>
#include <unistd.h>

#include "client.h"
#include "shapes.h"

enum {
    MIB = 1 << 20,
    LARGE = 16 * MIB,
};

static void open_customers(void)
{
    write_customer_staging("<table name='customer' key='id'><column name='sums' type='decimal'/>"
                           "</table>");
}

static const char *customer_with(const char *value)
{
    return insert_of("customer", format("\"id\":1,\"x\":%s", value));
}

static const char *text_of_size(size_t size)
{
    return format("\"%s\"", repeat('x', size));
}

static void expect_large_customer(void)
{
    const char *wanted = format("{\"id\":1,\"sums\":null,\"x\":%s}\n", text_of_size(LARGE));
    assert_true(strcmp(CAPPED(EXIT_DONE, 256, "get", "--store", "store", "Customer", "1").output,
                       wanted) == 0);
    SERVE(LISTEN, "--read-limit", "60s");
    assert_true(strcmp(ASK(200, "/v1/instances/Customer/1").body, wanted) == 0);
}

TEST(message_of_16_mib_from_a_file)
{
    open_customers();
    write_file("capture", customer_with(text_of_size(LARGE)));
    CAPPED(EXIT_DONE, 256, "replay", ON_STORE, "capture");
    expect_large_customer();
}

TEST(message_of_16_mib_from_kafka_with_or_without_the_producers_setting)
{
    open_customers();
    const char *brokers = kafka_mock_address(keep_client(kafka_mock_new()));
    rd_kafka_t *producer = keep_client(kafka_client_new(
        RD_KAFKA_PRODUCER, WORDS("bootstrap.servers", brokers, "message.max.bytes", "20000000")));
    const char *value = customer_with(text_of_size(LARGE));
    assert_false(rd_kafka_producev(producer, RD_KAFKA_V_TOPIC("customer"),
                                   RD_KAFKA_V_OPAQUE(at_test_end(calloc(1, sizeof(size_t)), free)),
                                   RD_KAFKA_V_VALUE((void *)value, strlen(value)), RD_KAFKA_V_END));
    assert_false(rd_kafka_flush(producer, KAFKA_TIMEOUT_MS));
    RUN_TO_END(EXIT_DONE, brokers);
    expect_large_customer();
    discard_store();
    RUN_TO_END(EXIT_DONE, brokers, "-X", "message.max.bytes=1000000000");
    expect_total("instances", 1);
}

/* The message after it must be applied. */
static void expect_dead_letter(const char *message, int megabytes, const char *reason)
{
    open_customers();
    write_file("capture", message);
    append_file("capture", format("\n%s\n", insert_of("customer", "\"id\":2")));
    expect_contains(CAPPED(EXIT_DEAD_LETTERS, megabytes, "replay", ON_STORE, "capture").errors,
                    reason);
    expect_text(query("SELECT id FROM customer"), "2");
    expect_text(query("SELECT length(value) FROM _dead_letter"), format("%zu", strlen(message)));
    discard_store();
}

static const char *nested(size_t depth)
{
    return format("%s%s", repeat('[', depth), repeat(']', depth));
}

TEST(message_over_32_mib)
{
    expect_dead_letter(customer_with(text_of_size((size_t)32 * MIB)), 512, "size limit of 32 MiB");
}

/* These are about the cap, which a sanitised build lacks, and it would be slow over them. */
#ifndef __SANITIZE_ADDRESS__
static const char *array_of(const char *element, size_t count)
{
    size_t size = strlen(element) + 1;
    char *text = repeat(',', size * count + 1);
    for (size_t index = 0; index < count; index++)
        memcpy(text + 1 + size * index, element, size - 1);
    text[0] = '[';
    text[size * count] = ']';
    return text;
}

TEST(message_of_too_many_values)
{
    expect_dead_letter(customer_with(array_of("0", (size_t)15 * MIB)), 1024,
                       "over the limit of 10,000,000 values");
}

TEST(row_that_grows_too_large_as_text)
{
    expect_dead_letter(
        insert_of("customer", format("\"id\":1,\"sums\":%s", array_of("1e390", MIB))), 768,
        "column \"sums\" takes the row over the limit of 256 MiB");
}
#endif

TEST(nesting_up_to_256_levels)
{
    expect_dead_letter(customer_with(nested(255)), 128, "over the limit of 256 levels");
    expect_dead_letter(customer_with(nested(MIB)), 128, "over the limit of 256 levels");
    write_file("capture", customer_with(nested(254)));
    IIDFINDER(EXIT_DONE, "replay", ON_STORE, "capture");
    expect_text(query("SELECT x FROM customer"), nested(254));
}

TEST(too_many_columns_in_any_format)
{
    const char *row = format("\"id\":1%s", numbered(",\"w%d\":null", 200000));
    const char *other = format("\"id\":\"blob\"%s", numbered(",\"v%d\":null", 200000));
    const char *const messages[] = {
        insert_of("customer", row),
        format("{\"op_type\":\"I\",\"table\":\"customer\",\"after\":{%s,\"a_isMissing\":true}}",
               row),
        format("{\"database\":\"d\",\"table\":\"customer\",\"type\":\"update\",\"data\":{%s},"
               "\"old\":{%s}}",
               row, other),
        format("{\"isDdl\":false,\"table\":\"customer\",\"type\":\"INSERT\",\"data\":[{%s}],"
               "\"mysqlType\":{%s}}",
               row, other),
    };
    for (size_t index = 0; index < COUNT_OF(messages); index++)
        expect_dead_letter(messages[index], 256, "at most 10000 columns");
}

TEST(long_names)
{
    expect_dead_letter(insert_of("customer", format("\"id\":1,%s:1", text_of_size(1025))), 128,
                       "has a name that is too long");
    expect_dead_letter(insert_of(repeat('t', MIB), "\"id\":1"), 128, "name is too long");
}

TEST(line_that_never_ends_stops_the_replay_after_what_came_before)
{
    open_customers();
    write_file("capture", format("%s\n", customer_with("1")));
    assert_int_equal(truncate("capture", (off_t)4096 * MIB), 0);
    expect_contains(CAPPED(EXIT_FAILED, 512, "replay", ON_STORE, "capture").errors,
                    format("capture: the line at byte %zu is over the limit of 256 MiB",
                           strlen(customer_with("1")) + 1));
    expect_total("instances", 1);
}

TEST(csv_of_too_many_columns)
{
    open_customers();
    write_file("customer.csv", format("id%s\n1\n", numbered(",w%d", 200000)));
    expect_contains(
        CAPPED(EXIT_FAILED, 128, "load", ON_STORE, "--csv", "customer.csv", "customer").errors,
        "customer.csv:1: a table may have at most 10000 columns");
}

/* Each of their columns is new to the store. */
TEST(hundred_tables_of_sixty_columns)
{
    write_customer_staging(format(
        "<table name='customer' key='id'>%s</table>",
        numbered("<table name='t%d' key='id'><link column='id' parent='id'/></table>", 100)));
    const char *line = insert_of("t%d", format("\"id\":1%s", numbered(",\"w%d\":%d", 60)));
    write_file("capture", numbered(format("%s\n", line), 100));
    append_file("capture", insert_of("customer", "\"id\":1"));
    CAPPED(EXIT_DONE, 256, "replay", ON_STORE, "capture");
    expect_text(query("SELECT _iid, w59 FROM t99"), "1|59");
}
