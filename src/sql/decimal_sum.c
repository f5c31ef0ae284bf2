#include "sql/decimal_sum.h"

#include "base/number.h"
#include "store/db.h"

enum {
    SIDE_DIGITS = 100, /* on either side of the point */
    CARRY_DIGITS = 20,
    PLACES = 2 * SIDE_DIGITS + CARRY_DIGITS,
};

/* A signed total for each decimal place, least significant first. Carrying waits for the end. */
struct sum {
    int64_t places[PLACES];
    bool has_value, has_fraction;
};

/* `text` is canonical. */
static bool add_digits(struct sum *sum, struct slice text)
{
    int sign = *text.data == '-' ? -1 : 1;
    take_bytes(&text, sign < 0);
    const char *point = memchr(text.data, '.', text.size);
    size_t whole = point ? (size_t)(point - text.data) : text.size;
    if (whole > SIDE_DIGITS || text.size - whole > SIDE_DIGITS || memchr(text.data, 'e', text.size))
        return false;
    for (size_t place = SIDE_DIGITS + whole; text.size;) {
        int digit = (int)take_byte(&text);
        if (digit != '.')
            sum->places[--place] += (int64_t)sign * (digit - '0');
    }
    sum->has_value = true;
    return true;
}

static void add_value(sqlite3_context *context, int count, sqlite3_value **values)
{
    struct sum *sum = sqlite3_aggregate_context(context, sizeof *sum);
    struct value value = db_value(values[count - 1]);
    if (!sum || value_is_null(&value))
        return;
    struct arena arena = {0};
    struct buffer text = {0};
    bool is_number = value.kind == VALUE_TEXT   ? number_parse(value_bytes(&value), &arena, &value)
                     : value.kind == VALUE_REAL ? __builtin_isfinite(value.real)
                                                : value.kind == VALUE_INTEGER;
    if (is_number) {
        sum->has_fraction |= value.kind == VALUE_REAL;
        number_make_canonical(&value, &arena);
        value_write_text(&text, &value);
    }
    if (!is_number || !add_digits(sum, buffer_slice(&text)))
        sqlite3_result_error(context,
                             "decimal_sum() takes numbers of up to 100 digits on each side", -1);
    buffer_free(&text);
    arena_free(&arena);
}

/* Writes the digits of the sum times `sign`. False if that is below zero. */
static bool carry_through(const struct sum *sum, int sign, char *digits)
{
    int64_t carry = 0;
    for (size_t place = 0; place < PLACES; place++) {
        int64_t total = sum->places[place] * sign + carry;
        int64_t digit = (total % 10 + 10) % 10;
        digits[PLACES - 1 - place] = (char)('0' + digit);
        carry = (total - digit) / 10;
    }
    return carry == 0;
}

static void finish(sqlite3_context *context)
{
    const struct sum *sum = sqlite3_aggregate_context(context, 0);
    if (!sum || !sum->has_value)
        return;
    char text[1 + PLACES + sizeof "e-100"] = "+";
    if (!carry_through(sum, 1, text + 1) && carry_through(sum, -1, text + 1))
        text[0] = '-';
    memcpy(text + 1 + PLACES, "e-100", sizeof "e-100");
    struct arena arena = {0};
    struct value value;
    number_parse(slice_of(text), &arena, &value);
    struct value whole = value;
    number_make_canonical(&whole, &arena);
    db_return(context, !sum->has_fraction && value_is_integer(&whole) ? &whole : &value);
    arena_free(&arena);
}

int decimal_sum_register(sqlite3 *handle)
{
    return sqlite3_create_function(handle, "decimal_sum", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                   NULL, NULL, add_value, finish);
}
