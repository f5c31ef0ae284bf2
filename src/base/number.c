#include "base/number.h"

#include "base/json.h"

#include <endian.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    MAX_PLAIN_ZEROS = 400, /* past this, canonical text keeps an exponent */
    MAX_EXACT_POWER = 22,  /* the last power of ten that a double holds exactly */
};

/* digits * 10^exponent, with no zero at either end of the digits; zero has none. */
struct decimal {
    bool negative;
    bool written_as_integer;
    struct slice digits;
    int64_t exponent;
};

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool take_character(struct slice *rest, char wanted)
{
    return rest->size && *rest->data == wanted && take_byte(rest);
}

static bool take_sign(struct slice *rest)
{
    return !take_character(rest, '+') && take_character(rest, '-');
}

static struct slice take_digits(struct slice *rest)
{
    size_t count = 0;
    while (count < rest->size && is_digit(rest->data[count]))
        count++;
    return take_bytes(rest, count);
}

static uint64_t digits_value(struct slice digits)
{
    uint64_t value = 0;
    for (size_t index = 0; index < digits.size; index++)
        value = value * 10 + (uint64_t)(digits.data[index] - '0');
    return value;
}

static bool decimal_parse(struct slice rest, struct arena *arena, struct decimal *decimal)
{
    *decimal = (struct decimal){.negative = take_sign(&rest)};
    struct slice whole = take_digits(&rest);
    decimal->written_as_integer = rest.size == 0;
    take_character(&rest, '.');
    struct slice fraction = take_digits(&rest);
    if (take_character(&rest, 'e') || take_character(&rest, 'E')) {
        bool negative = take_sign(&rest);
        struct slice power = take_digits(&rest);
        if (power.size == 0 || power.size > 15)
            return false;
        decimal->exponent = (int64_t)digits_value(power) * (negative ? -1 : 1);
    }
    if (rest.size || whole.size + fraction.size == 0)
        return false;

    char *joined = arena_bytes(arena, whole.size + fraction.size);
    memcpy(mempcpy(joined, whole.data, whole.size), fraction.data, fraction.size);
    struct slice digits = {joined, whole.size + fraction.size};
    decimal->exponent -= (int64_t)fraction.size;
    for (; digits.size && digits.data[digits.size - 1] == '0'; digits.size--)
        decimal->exponent++;
    while (take_character(&digits, '0'))
        continue;
    decimal->digits = digits;
    return true;
}

static struct slice decimal_text(const struct decimal *decimal, struct arena *arena)
{
    struct slice digits = decimal->digits;
    if (digits.size == 0)
        return slice_of("0");
    int64_t whole_digits = (int64_t)digits.size + decimal->exponent;
    if (decimal->exponent > MAX_PLAIN_ZEROS || whole_digits < -MAX_PLAIN_ZEROS)
        return slice_of(arena_format(arena, "%s%.*se%" PRId64, decimal->negative ? "-" : "",
                                     SLICE_ARGS(digits), decimal->exponent));

    size_t zeros = decimal->exponent > 0 ? (size_t)decimal->exponent
                   : whole_digits < 0    ? (size_t)-whole_digits
                                         : 0;
    char *text = arena_bytes(arena, digits.size + zeros + sizeof "-0.");
    char *at = text;
    if (decimal->negative)
        *at++ = '-';
    if (whole_digits <= 0)
        *at++ = '0';
    for (int64_t place = whole_digits < 0 ? whole_digits : 0;
         place < whole_digits || place < (int64_t)digits.size; place++) {
        if (place == whole_digits)
            *at++ = '.';
        *at++ = (char)(place >= 0 && place < (int64_t)digits.size ? digits.data[place] : '0');
    }
    return (struct slice){text, (size_t)(at - text)};
}

static struct decimal decimal_of_real(double real, struct arena *arena)
{
    char text[REAL_TEXT_BYTES];
    struct decimal decimal;
    decimal_parse(json_format_real(text, real, false), arena, &decimal);
    return decimal;
}

static bool decimal_to_real(const struct decimal *decimal, struct arena *arena, double *real)
{
    if (decimal->digits.size > DBL_DECIMAL_DIG)
        return false;
    if (decimal->digits.size <= DBL_DIG && llabs(decimal->exponent) <= MAX_EXACT_POWER) {
        /* Both operands are exact, so the one rounding is the right one. */
        double power = 1;
        for (int64_t count = llabs(decimal->exponent); count > 0; count--)
            power *= 10;
        double digits = (double)digits_value(decimal->digits) * (decimal->negative ? -1 : 1);
        *real = decimal->exponent < 0 ? digits / power : digits * power;
        return true;
    }
    *real = strtod(arena_copy(arena, decimal_text(decimal, arena)).data, NULL);
    if (!isfinite(*real))
        return false;
    return slice_equal(decimal_of_real(*real, arena).digits, decimal->digits);
}

/* All at once, in one word. False if they are not all digits. */
static bool take_eight_digits(struct slice *text, uint64_t *value)
{
    const uint64_t each = 0x0101010101010101;
    uint64_t word;
    memcpy(&word, take_bytes(text, sizeof word).data, sizeof word);
    word = le64toh(word) ^ each * '0';
    if ((word | (word + each * 6)) & each * 0xf0)
        return false;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    *value = *value * 100000000 + ((word * 10000 + (word >> 32)) & 0xffffffff);
    return true;
}

bool number_parse_integer(struct slice text, int64_t *integer)
{
    bool negative = take_character(&text, '-');
    if (text.size == 0 || text.size > 19 || (*text.data == '0' && (text.size > 1 || negative)))
        return false;
    uint64_t magnitude = 0;
    while (text.size >= 8)
        if (!take_eight_digits(&text, &magnitude))
            return false;
    for (size_t index = 0; index < text.size; index++) {
        if (!is_digit(text.data[index]))
            return false;
        magnitude = magnitude * 10 + (uint64_t)(text.data[index] - '0');
    }
    if (magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *integer = (int64_t)(negative ? -magnitude : magnitude);
    return true;
}

/* An integer if `text` is one, else text of the given kind. */
static struct value integer_or(enum value_kind kind, struct slice text)
{
    int64_t integer;
    return number_parse_integer(text, &integer) ? value_of_integer(integer)
                                                : value_of_bytes(kind, text);
}

bool number_parse(struct slice text, struct arena *arena, struct value *value)
{
    struct decimal decimal;
    int64_t integer;
    double real;
    if (number_parse_integer(text, &integer))
        *value = value_of_integer(integer);
    else if (!decimal_parse(text, arena, &decimal))
        return false;
    else if (!decimal.written_as_integer && decimal_to_real(&decimal, arena, &real))
        *value = (struct value){.kind = VALUE_REAL, .real = real};
    else
        *value = integer_or(VALUE_TEXT, decimal_text(&decimal, arena));
    return true;
}

bool number_is_json(struct slice text, struct arena *arena)
{
    struct slice rest = text;
    take_character(&rest, '-');
    struct slice whole = take_digits(&rest);
    struct decimal decimal;
    return whole.size && (whole.size == 1 || *whole.data != '0') &&
           (!take_character(&rest, '.') || take_digits(&rest).size) &&
           decimal_parse(text, arena, &decimal);
}

/* Writes the digits of a two's complement integer's magnitude so that they end at `end`. */
static char *write_magnitude(char *end, struct slice bytes, bool negative, struct arena *arena)
{
    const uint64_t nine_digits = 1000000000;
    unsigned char *magnitude = (unsigned char *)arena_bytes(arena, bytes.size);
    unsigned carry = negative;
    for (size_t index = bytes.size; index-- > 0; carry >>= 8) {
        carry += (unsigned char)(negative ? ~bytes.data[index] : bytes.data[index]);
        magnitude[index] = (unsigned char)carry;
    }
    size_t first = 0;
    do {
        uint64_t remainder = 0;
        for (size_t index = first; index < bytes.size; index++) {
            remainder = remainder << 8 | magnitude[index];
            magnitude[index] = (unsigned char)(remainder / nine_digits);
            remainder %= nine_digits;
        }
        for (int count = 0; count < 9; count++, remainder /= 10)
            *--end = (char)('0' + remainder % 10);
        while (first < bytes.size && magnitude[first] == 0)
            first++;
    } while (first < bytes.size);
    return end;
}

struct value number_from_unscaled(struct slice bytes, int scale, struct arena *arena)
{
    size_t digit_room = bytes.size * 3 + 10;
    char *end = arena_bytes(arena, digit_room + REAL_TEXT_BYTES) + digit_room;
    bool negative = bytes.size && (bytes.data[0] & 0x80);
    char *start = write_magnitude(end, bytes, negative, arena);
    if (negative)
        *--start = '-';
    if (scale != 0) {
        *end++ = 'e';
        *end++ = scale > 0 ? '-' : '+';
        for (int place = 10000; place > 0; place /= 10)
            *end++ = (char)('0' + abs(scale) / place % 10);
    }
    struct value value;
    number_parse((struct slice){start, (size_t)(end - start)}, arena, &value);
    return value;
}

void number_make_canonical(struct value *value, struct arena *arena)
{
    int64_t integer;
    if (value->kind == VALUE_TEXT && number_parse_integer(value_bytes(value), &integer)) {
        *value = (struct value){.kind = VALUE_QUOTED, .integer = integer};
    } else if (value->kind == VALUE_REAL) {
        struct decimal decimal = decimal_of_real(value->real, arena);
        *value = integer_or(VALUE_FRACTION, decimal_text(&decimal, arena));
    }
}

struct slice number_format_integer(char text[INTEGER_TEXT_BYTES], int64_t integer)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    char *end = text + INTEGER_TEXT_BYTES;
    char *start = end;
    uint64_t magnitude = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    do {
        start -= 2;
        memcpy(start, &pairs[magnitude % 100 * 2], 2);
        magnitude /= 100;
    } while (magnitude);
    start += *start == '0';
    if (integer < 0)
        *--start = '-';
    return (struct slice){start, (size_t)(end - start)};
}

void number_write_integer(struct buffer *out, int64_t integer)
{
    char text[INTEGER_TEXT_BYTES];
    buffer_add(out, number_format_integer(text, integer));
}

double number_widen(float real)
{
    char text[REAL_TEXT_BYTES];
    return strtod(json_format_real(text, real, true).data, NULL);
}

void number_write_real(struct buffer *out, double real)
{
    char text[REAL_TEXT_BYTES];
    if (isinf(real)) { /* SQL can make one, and this is how it and JSON can read it back */
        buffer_add_text(out, real < 0 ? "-9e999" : "9e999");
        return;
    }
    buffer_add(out, json_format_real(text, real, false));
    if (!strpbrk(text, ".e"))
        buffer_add_text(out, ".0");
}
