#include "harness.h"

#include "base/base64.h"
#include "base/json_write.h"
#include "base/number.h"
#include "decode/calendar.h"

static struct arena arena;

static const char *as_json(struct value value)
{
    struct buffer out = {0};
    json_write_value(&out, &value);
    const char *text = arena_copy(&arena, buffer_slice(&out)).data;
    buffer_free(&out);
    return text;
}

static struct value parsed(const char *text)
{
    struct value value;
    assert_true(number_parse(slice_of(text), &arena, &value));
    return value;
}

TEST(a_number_is_text_only_if_no_integer_or_double_gives_it_back)
{
    static const char *const cases[][2] = {
        {"9223372036854775807", "9223372036854775807"},
        {"-9223372036854775808", "-9223372036854775808"},
        {"9223372036854775808", "\"9223372036854775808\""},
        {"9007199254740993.0", "9007199254740993"},
        {"0.1", "0.1"},
        {"7.0E-4", "0.0007"},
        {"3.140000104904175", "3.140000104904175"},
        {"0.10000000000000001", "\"0.10000000000000001\""},
        {"1e300", "1e+300"},
        {"1e999", "\"1e999\""},
        {"1e-999", "\"1e-999\""},
        {"-12345678901234567890.1230", "\"-12345678901234567890.123\""},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++)
        assert_string_equal(as_json(parsed(cases[index][0])), cases[index][1]);
}

TEST(what_is_not_a_number_is_refused)
{
    static const char *const cases[] = {"",    "-",         ".",         "1e", "1.2.3", "0x10",
                                        "NaN", "1234567:9", "123/56789", "1 ", "e5"};
    struct value value;
    for (size_t index = 0; index < COUNT_OF(cases); index++)
        assert_false(number_parse(slice_of(cases[index]), &arena, &value));
}

TEST(spellings_of_one_number_have_one_canonical_form)
{
    static const char *const cases[][2] = {
        {"7", "7.000"},
        {"7", "0.7e1"},
        {"0", "-0.0"},
        {"2.5", "25e-1"},
        {"10000000000000000000", "1e19"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct value as_text = value_of_bytes(VALUE_TEXT, slice_of(cases[index][0]));
        struct value as_number = parsed(cases[index][1]);
        number_make_canonical(&as_text, &arena);
        number_make_canonical(&as_number, &arena);
        assert_true(value_equal(&as_text, &as_number));
    }
}

TEST(a_decimal_in_twos_complement_keeps_its_sign_and_digits)
{
    static const struct {
        const char *base64;
        int scale;
        const char *json;
    } cases[] = {
        {"AA==", 2, "0.0"},
        {"/w==", 0, "-1"},
        {"gA==", 1, "-12.8"},
        {"AIA=", -2, "12800.0"},
        {"AQAAAAAAAAAA", 3, "\"18446744073709551.616\""},
        {"/wAAAAAAAAAA", 0, "\"-18446744073709551616\""},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct slice bytes = base64_decode(&arena, slice_of(cases[index].base64));
        assert_string_equal(as_json(number_from_unscaled(bytes, cases[index].scale, &arena)),
                            cases[index].json);
    }
}

TEST(a_timestamp_reads_back_as_it_was_written)
{
    const struct type type = {.kind = TYPE_TIMESTAMP, .units_per_second = 1000};
    assert_string_equal(arena_copy(&arena, calendar_format(-1, &type, &arena)).data,
                        "1969-12-31T23:59:59.999");
    random_seed(1);
    for (int round = 0; round < 10000; round++) {
        int64_t time_ms =
            (random_below(200000) - 100000) * (int64_t)86400000 + random_below(86400000);
        int64_t read_ms = 0;
        assert_true(calendar_parse_ms(calendar_format(time_ms, &type, &arena), &read_ms));
        assert_int_equal(read_ms, time_ms);
    }
}
