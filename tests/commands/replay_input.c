/* The files that `replay` reads, and how it knows where it was. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "scenario.h"

static void replay_file(const char *path)
{
    IIDFINDER(EXIT_DONE, "replay", ON_STORE, path);
}

static const char *customer_line(int id)
{
    return BARE_INSERT("customer", format("id:%d", id));
}

/* Writes a capture of customer N at offset N, for each digit N. */
static const char *capture_of(const char *offsets)
{
    write_shop_staging();
    forget_topics();
    for (int id = 0; id < 10; id++)
        INSERT("customer", format("id:%d", id), .at = 1 + id);
    lines all = take_sent(), chosen = {0};
    for (const char *digit = offsets; *digit; digit++)
        lines_add(&chosen, all.items[*digit - '0']);
    const char *path = format("offsets-%s.jsonl", offsets);
    write_file(path, join(chosen, "\n"));
    return path;
}

TEST(dash_is_standard_input)
{
    write_shop_staging();
    process *writer = START_IIDFINDER("replay", ON_STORE, "-");
    process_feed(writer, customer_line(1));
    expect_exit(process_finish(writer), EXIT_DONE);
    EXPECT_ROWS("customer", "id", "1: 1");
}

TEST(format_is_told_from_each_message)
{
    write_shop_staging();
    write_file("mixed.jsonl",
               format("%s%s%s", customer_line(1),
                      BARE_INSERT("orders", "id:10, customer_id:1", .goldengate = true),
                      BARE_INSERT("customer", "id:2", .fields = "{field:'id', type:'int32'}")));
    INSERT("orders", "id:20, customer_id:2", .goldengate = true);
    IIDFINDER(EXIT_DONE, "replay", ON_STORE, "mixed.jsonl", write_capture("capture.jsonl"));
    EXPECT_ROWS("orders", "id", "1: 10", "2: 20");
}

TEST(lines_may_end_in_crlf_or_in_nothing)
{
    write_shop_staging();
    const char *first = split(customer_line(1), "\n").items[0];
    const char *last = split(customer_line(2), "\n").items[0];
    write_file("bare.jsonl", format("%s\r\n\r\n%s", first, last));
    replay_file("bare.jsonl");
    expect_total("instances", 2);
}

TEST(invalid_utf8_is_a_dead_letter_kept_byte_for_byte)
{
    write_shop_staging();
    write_file("bare.jsonl", BARE_INSERT("customer", "id:1, note:'\xff'"));
    IIDFINDER(EXIT_DEAD_LETTERS, "replay", ON_STORE, "bare.jsonl");
    expect_contains(query("SELECT hex(value) FROM _dead_letter"), "22FF22");
}

TEST(kcat_line_whose_payload_failed_to_decode_is_no_tombstone)
{
    open_shop();
    replay();
    write_file("capture.jsonl", strict_json("{topic:'shop.public.customer', partition:0, offset:2,"
                                            "key:'{\\\"id\\\":1}', payload:null, "
                                            "payload_error:'no such schema'}\n"));
    IIDFINDER(EXIT_DEAD_LETTERS, "replay", ON_STORE, "capture.jsonl");
    expect_total("instances", 2);
}

TEST(topic_flag_names_the_topic_of_a_bare_file)
{
    write_customer_staging("<table name='customer' key='id' topic='chosen'/>");
    write_file("first.jsonl", customer_line(1));
    write_file("second.jsonl", customer_line(2));
    IIDFINDER(EXIT_DONE, "replay", ON_STORE, "--topic=other", "first.jsonl");
    IIDFINDER(EXIT_DONE, "replay", ON_STORE, "--topic=chosen", "second.jsonl");
    EXPECT_ROWS("customer", "id", "2: 2");
}

TEST(bare_file_is_applied_once_under_any_name)
{
    write_shop_staging();
    write_file("bare.jsonl", customer_line(1));
    replay_file("bare.jsonl");
    assert_return_code(rename("bare.jsonl", "renamed.jsonl"), errno);
    replay_file("renamed.jsonl");
    expect_count("customer", "changes", 1);
}

TEST(bare_file_that_grew_resumes_where_it_ended)
{
    write_shop_staging();
    for (int id = 1; id <= 2; id++) {
        append_file("bare.jsonl", customer_line(id));
        replay_file("bare.jsonl");
        expect_count("customer", "changes", id);
    }
    append_file("bare.jsonl", "broken\n");
    IIDFINDER(EXIT_DEAD_LETTERS, "replay", ON_STORE, "bare.jsonl");
    expect_text(query("SELECT origin FROM _dead_letter"), "bare.jsonl:3");
}

TEST(other_content_under_the_same_name_is_read_from_its_start)
{
    write_shop_staging();
    for (int id = 1; id <= 2; id++) {
        write_file("bare.jsonl", customer_line(id));
        replay_file("bare.jsonl");
    }
    EXPECT_ROWS("customer", "id", "1: 1", "2: 2");
}

TEST(bare_files_that_only_start_alike_are_both_applied)
{
    write_shop_staging();
    const char *start = BARE_INSERT("customer", format("id:1, note:'%s'", repeat('x', 100000)));
    for (int id = 2; id <= 3; id++) {
        write_file("bare.jsonl", format("%s%s", start, customer_line(id)));
        replay_file("bare.jsonl");
    }
    expect_total("instances", 3);
}

TEST(settled_file_resumes_until_it_is_edited_in_place)
{
    write_shop_staging();
    const char *start = format("%s%s", customer_line(1), customer_line(2));
    char *text = format("%sbroken\n%s", start, customer_line(3));
    write_file("bare.jsonl", text);
    time_t written = time(NULL);
    WAIT_UNTIL(time(NULL) > written + 2); /* a newer file is always read through */
    IIDFINDER(EXIT_FAILED, "replay", ON_STORE, "--on-error=stop", "bare.jsonl");
    expect_text(query("SELECT lines, identity <> 0 FROM _file"), "2|1");
    IIDFINDER(EXIT_DEAD_LETTERS, "replay", ON_STORE, "bare.jsonl");
    expect_text(query("SELECT origin FROM _dead_letter"), "bare.jsonl:3");
    replay_file("bare.jsonl");
    expect_count("customer", "changes", 3);

    strstr(text, "\"id\":2")[strlen("\"id\":")] = '4';
    write_file("bare.jsonl", text);
    replay_file("bare.jsonl");
    expect_total("instances", 4);
}

TEST(bare_file_resumes_at_the_message_that_stopped_it)
{
    write_shop_staging();
    write_file("bare.jsonl", format("%sbroken\n%s", customer_line(1), customer_line(2)));
    outcome result = IIDFINDER(EXIT_FAILED, "replay", ON_STORE, "--on-error=stop", "bare.jsonl");
    expect_contains(result.errors, "bare.jsonl:2");
    IIDFINDER(EXIT_DEAD_LETTERS, "replay", ON_STORE, "bare.jsonl");
    expect_count("customer", "changes", 2);
}

TEST(capture_applied_twice_is_applied_once)
{
    const char *capture = capture_of("012");
    IIDFINDER(EXIT_DONE, "replay", ON_STORE, capture, capture);
    replay_file(capture);
    expect_count("customer", "changes", 3);
}

TEST(overlapping_capture_adds_only_what_is_new)
{
    replay_file(capture_of("012"));
    replay_file(capture_of("1234"));
    expect_count("customer", "changes", 5);
    expect_total("instances", 5);
}

TEST(capture_with_holes_from_compaction_can_be_applied_again)
{
    replay_file(capture_of("0259"));
    replay_file(capture_of("0259"));
    expect_count("customer", "changes", 4);
}

TEST(capture_from_before_the_applied_offsets_is_refused)
{
    replay_file(capture_of("345"));
    outcome result = IIDFINDER(EXIT_FAILED, "replay", ON_STORE, capture_of("012"));
    expect_contains(result.errors, "shop.public.customer");
    expect_total("instances", 3);
}

TEST(capture_from_between_the_applied_offsets_is_refused)
{
    replay_file(capture_of("01"));
    replay_file(capture_of("67"));
    IIDFINDER(EXIT_FAILED, "replay", ON_STORE, capture_of("34"));
    expect_total("instances", 4);
}

TEST(capture_from_between_two_files_of_one_replay_is_refused)
{
    IIDFINDER(EXIT_DONE, "replay", ON_STORE, capture_of("01"), capture_of("67"));
    IIDFINDER(EXIT_FAILED, "replay", ON_STORE, capture_of("34"));
    expect_total("instances", 4);
}
