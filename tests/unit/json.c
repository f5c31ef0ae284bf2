#include "harness.h"

#include "base/json.h"
#include "base/memory.h"

static const char sample[] =
    "{ \"a\" : [1, {\"b\\u0041\": \"x\\\"y\"}, \"\"] , \"c\":\"plain\" ,\"d\":null}";

static const struct json *parse(struct json_parser *parser, struct slice text)
{
    const char *problem = NULL;
    const struct json *json = json_parse(parser, text, &problem);
    assert_true(!json != !problem);
    return json;
}

TEST(nodes_have_their_names_text_and_extent)
{
    struct json_parser *parser = json_parser_new();
    const struct json *json = parse(parser, slice_of(sample));
    const struct json *array = json_get(json, "a");
    assert_true(json_is(array, JSON_ARRAY) && array->span == 5);
    assert_true(slice_is(array->text, "[1, {\"b\\u0041\": \"x\\\"y\"}, \"\"]"));
    assert_true(slice_is(json_get_text(array + 2, "bA"), "x\"y"));
    assert_true(slice_is(json_get_text(json, "c"), "plain"));
    assert_true(json_is(json_get(json, "d"), JSON_NULL));
    json_parser_free(parser);
}

TEST(text_that_is_cut_short_or_goes_on_is_refused)
{
    static const char *const cases[] = {"{}{}",
                                        "1,2",
                                        "1]",
                                        "{}],[0",
                                        "[1,]",
                                        "{\"a\" 1}",
                                        "{\"a\":\"b\"\"c\"}",
                                        "{\"a\":nul}",
                                        "\"\xff\"",
                                        "{\"schema\":{\"a\":[}"};
    struct json_parser *parser = json_parser_new();
    for (size_t size = 0; size < strlen(sample); size++)
        assert_null(parse(parser, (struct slice){sample, size}));
    for (size_t index = 0; index < COUNT_OF(cases); index++)
        assert_null(parse(parser, slice_of(cases[index])));
    json_parser_free(parser);
}

TEST(damaged_text_gives_nodes_within_bounds_or_a_problem)
{
    static const char damage[] = "{}[]\",:\\ 0x";
    struct json_parser *parser = json_parser_new();
    random_seed(1);
    for (int round = 0; round < 100000; round++) {
        char text[sizeof sample];
        memcpy(text, sample, sizeof sample);
        for (int count = random_below(3); count >= 0; count--)
            text[random_below(sizeof sample - 1)] = damage[random_below(sizeof damage - 1)];
        const struct json *json = parse(parser, slice_of(text));
        for (uint32_t index = 0; json && index < json->span; index++)
            assert_true(index + json[index].span <= json->span &&
                        json[index].text.size < sizeof sample &&
                        json[index].name.size < sizeof sample);
    }
    json_parser_free(parser);
}
