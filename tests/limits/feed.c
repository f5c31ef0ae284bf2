/* Odd and wide rows, from the real broker and out to the feed. */
#include "../feed/topic.h"
#include "shapes.h"

TEST(feed_has_odd_and_wide_rows_as_the_store_does)
{
    const char *brokers = broker_address();
    assert_true(try_create_topic(brokers, "limits.in", 1));
    write_customer_staging(ORDERS("", ""));
    SEND_RECORD("limits.in", .value = insert_of("customer", "\"id\":1," ODD_COLUMNS));
    SEND_RECORD("limits.in", .value = insert_of("orders", format("\"id\":10,\"customer_id\":1%s",
                                                                 numbered(",\"w%d\":%d", 3000))));
    produce_sent(brokers);
    RUN_TO_END(EXIT_DONE, brokers, "--topics", "limits.in", "--feed", "limits.feed");
    lines fed = feed_rows(read_feed(brokers, "limits.feed"));
    lines dump = dump_lines();
    assert_int_equal(dump.count, 2);
    for (size_t index = 0; index < dump.count; index++)
        dump.items[index] = json_text(parse_json(dump.items[index]));
    for (size_t index = 0; index < fed.count; index++)
        fed.items[index] = json_text(parse_json(fed.items[index]));
    expect_same_lines("the feed", fed, dump);
}
