#include "base/value.h"

#include "base/number.h"

enum {
    BORROWED_BIT = 0x80
};

bool value_equal(const struct value *left, const struct value *right)
{
    if (value_is_null(left) || value_is_null(right))
        return value_is_null(left) && value_is_null(right);
    if (value_is_integer(left))
        return value_is_integer(right) && left->integer == right->integer;
    if (left->kind == VALUE_REAL)
        return right->kind == VALUE_REAL && left->real == right->real;
    return value_has_bytes(right) && (left->kind == VALUE_BLOB) == (right->kind == VALUE_BLOB) &&
           slice_equal(value_bytes(left), value_bytes(right));
}

static int rank_of(const struct value *value)
{
    if (value_is_null(value))
        return 0;
    return !value_has_bytes(value) || value->kind == VALUE_FRACTION
               ? 1
               : 2 + (value->kind == VALUE_BLOB);
}

static long double size_of(const struct value *number)
{
    if (number->kind != VALUE_FRACTION)
        return number->kind == VALUE_REAL ? (long double)number->real
                                          : (long double)number->integer;
    struct buffer text = {0};
    buffer_add(&text, value_bytes(number));
    long double size = strtold(buffer_text(&text), NULL);
    buffer_free(&text);
    return size;
}

int value_compare(const struct value *left, const struct value *right)
{
    int rank = rank_of(left);
    if (rank != rank_of(right) || rank == 0)
        return rank - rank_of(right);
    if (rank > 1)
        return slice_compare(value_bytes(left), value_bytes(right));
    return (size_of(left) > size_of(right)) - (size_of(left) < size_of(right));
}

void value_write_text(struct buffer *out, const struct value *value)
{
    static const char hexadecimal[] = "0123456789abcdef";
    if (value_is_integer(value)) {
        number_write_integer(out, value->integer);
    } else if (value->kind == VALUE_BLOB) {
        for (struct slice rest = value_bytes(value); rest.size;) {
            unsigned byte = take_byte(&rest);
            buffer_add_byte(out, (unsigned)hexadecimal[byte >> 4]);
            buffer_add_byte(out, (unsigned)hexadecimal[byte & 15]);
        }
    } else {
        buffer_add(out, value_bytes(value));
    }
}

void values_pack(struct buffer *out, const struct value *values, size_t count)
{
    buffer_add_varint(out, count);
    for (size_t index = 0; index < count; index++) {
        const struct value *value = &values[index];
        buffer_add_byte(out, value->kind | (value->borrowed ? BORROWED_BIT : 0));
        if (value_has_bytes(value))
            buffer_add_sized(out, value_bytes(value));
        else if (!value_is_null(value))
            buffer_add_signed(out, value->integer); /* a real's bits too */
    }
}

size_t values_unpack(struct slice *packed, struct value *values, size_t capacity)
{
    struct slice rest = *packed;
    size_t count = take_varint(&rest);
    for (size_t index = 0; index < count && rest.size; index++) {
        unsigned tag = take_byte(&rest);
        struct value value = {.kind = tag & ~(unsigned)BORROWED_BIT};
        if (value_has_bytes(&value))
            value = value_of_bytes(value.kind, take_sized(&rest));
        else if (!value_is_null(&value))
            value.integer = take_signed(&rest);
        value.borrowed = tag & BORROWED_BIT;
        if (index < capacity)
            values[index] = value;
    }
    *packed = rest;
    return count;
}
