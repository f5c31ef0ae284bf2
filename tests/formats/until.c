/* `replay --until`. Second N of these messages is 2023-11-14T22:13:(20 + N)Z. */
#include "scenario.h"

static outcome replay_until(int status, const char *limit)
{
    return IIDFINDER(status, "replay", ON_STORE, "--until", limit, "capture");
}

static void write_bare_customers(const char *seconds)
{
    write_shop_staging();
    for (; *seconds; seconds++)
        append_file("capture",
                    BARE_INSERT("customer", format("id:%c", *seconds), .second = *seconds - '0'));
}

TEST(offset_is_the_last_applied_in_each_partition_and_the_rest_can_follow)
{
    write_shop_staging();
    for (int id = 0; id < 6; id++)
        INSERT("customer", format("id:%d", id), .partition = id / 3);
    write_capture("capture");
    replay_until(EXIT_DONE, "1");
    replay_until(EXIT_DONE, "1");
    EXPECT_ROWS("customer", "id", "0: 0", "1: 1", "3: 3", "4: 4");
    IIDFINDER(EXIT_DONE, "replay", ON_STORE, "capture");
    expect_count("customer", "changes", 6);
}

TEST(time_is_the_sources_and_each_partition_stops_by_itself)
{
    open_shop();
    DELETE("customer", "id:1", .second = 9);
    TOMBSTONE("customer", "id:1");
    INSERT("orders", "id:10, customer_id:1", .second = 5);
    UPDATE("orders", "id:10, customer_id:2", .second = 6);
    write_capture("capture");
    replay_until(EXIT_DONE, "2023-11-14T22:13:25Z");
    EXPECT_ROWS("orders", "id", "1: 10");
}

TEST(bare_file_steps_forward_by_times_in_any_usual_spelling)
{
    write_bare_customers("1234");
    const char *const *limits =
        WORDS("2023-11-14", "2023-11-14 22:13:21.999", "2023-11-15T00:13:22+02:00",
              "2023-11-14T21:13:23-0100", "2023-11-14T22:14Z");
    for (int step = 0; limits[step]; step++) {
        replay_until(EXIT_DONE, limits[step]);
        expect_count("customer", "changes", step);
    }
}

TEST(kafkas_time_serves_for_a_message_without_its_own)
{
    write_shop_staging();
    write_file("capture",
               "CreateTime:1700000001000\t1\t{\"id\":1}\nCreateTime:1700000002000\t1\tnull\n");
    IIDFINDER(EXIT_DONE, "replay", ON_STORE, "--topic=public.customer",
              "--until=2023-11-14T22:13:21", "capture");
    expect_total("instances", 1);
}

TEST(kcat_and_rpk_carry_kafkas_time)
{
    write_shop_staging();
    const char *pattern =
        "{topic:'public.customer', partition:%d, offset:0, %s:%d, %s:'{\\\"id\\\":%d}'}\n";
    for (int id = 0; id < 4; id++)
        append_file("capture",
                    strict_json(format(pattern, id, id < 2 ? "ts" : "timestamp", 1000 + id % 2,
                                       id < 2 ? "payload" : "value", id)));
    replay_until(EXIT_DONE, "1970-01-01T00:00:01");
    EXPECT_ROWS("customer", "id", "0: 0", "2: 2");
}

TEST(earlier_message_behind_a_later_one_is_reported)
{
    write_bare_customers("152");
    expect_contains(replay_until(EXIT_DONE, "2023-11-14T22:13:23").errors, "follow a later one: 1");
    EXPECT_ROWS("customer", "id", "1: 1");
}

TEST(store_that_is_already_past_it_is_refused)
{
    write_bare_customers("12");
    IIDFINDER(EXIT_DONE, "replay", ON_STORE, "capture");
    outcome result = replay_until(EXIT_FAILED, "2023-11-14T22:13:21");
    expect_contains(result.errors, "capture:2: this store has already applied");
}

TEST(capture_without_offsets_or_times_is_refused)
{
    write_shop_staging();
    write_file("capture", "{\"id\":1}\n");
    expect_contains(replay_until(EXIT_FAILED, "5").errors,
                    "capture:1: --until needs the message's");
    expect_contains(replay_until(EXIT_FAILED, "2023-11-14").errors,
                    "capture:1: --until needs a time");
}

TEST(limit_that_is_neither_is_a_usage_error)
{
    write_bare_customers("1");
    const char *const *limits = WORDS("yesterday", "01/02/2024", "01-02-24", "2023-02-30",
                                      "2023-11-14T25:00", "1700000000000", "-1");
    for (; *limits; limits++)
        expect_contains(replay_until(EXIT_USAGE, *limits).errors, "--until must be");
}
