#include "support.h"

#include <stdlib.h>

const char *start_cluster(void)
{
    rd_kafka_t *holder = keep_client(kafka_mock_new());
    rd_kafka_mock_cluster_t *mock = rd_kafka_handle_mock_cluster(holder);
    assert_int_equal(rd_kafka_mock_topic_create(mock, CUSTOMERS, 2, 1), 0);
    assert_int_equal(rd_kafka_mock_topic_create(mock, ORDERS, 2, 1), 0);
    return kafka_mock_address(holder);
}

/* It keeps 5 MiB of a partition. */
void outrun_retention(const char *table, const char *more_columns)
{
    const char *padding = repeat('x', 900000);
    for (int round = 0; round < 8; round++)
        UPDATE(table, format("id:99, %s padding:'%s'", more_columns, padding));
}

lines contents_of(const char *store)
{
    lines contents = split(IIDFINDER(EXIT_DONE, "dump", "--store", store).output, "\n");
    for (size_t i = 0; i < contents.count; i++)
        contents.items[i] =
            at_test_end(json_dumps(parse_json(contents.items[i]), JSON_SORT_KEYS), free);
    const json_t *status =
        parse_json(IIDFINDER(EXIT_DONE, "status", "--store", store, "--json").output);
    const json_t *units = json_object_get(status, "lus");
    for (size_t u = 0; u < json_array_size(units); u++) {
        const json_t *unit = json_array_get(units, u), *tables = json_object_get(unit, "tables");
        for (size_t t = 0; t < json_array_size(tables); t++) {
            const json_t *table = json_array_get(tables, t);
            lines_add(&contents,
                      format("%s (%ld instances) %s: %ld rows, %ld orphans, %ld incomplete",
                             string_member(unit, "name"), integer_member(unit, "instances"),
                             string_member(table, "name"), integer_member(table, "rows"),
                             integer_member(table, "orphans"),
                             integer_member(table, "incomplete")));
        }
    }
    lines_add(&contents, json_text(json_object_get(status, "incomplete_history")));
    return contents;
}

const char *incomplete_history(void)
{
    return json_text(json_object_get(store_status(), "incomplete_history"));
}

void expect_whole_history(void)
{
    expect_text(incomplete_history(), "[]");
}

void expect_absent(const char *text, const char *part)
{
    if (strstr(text, part))
        fail_with("did not expect \"%s\" in:\n%s", part, text);
}
