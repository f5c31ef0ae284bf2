#include "base/base64.h"

#include <endian.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(struct buffer *out, struct slice bytes)
{
    char *at = buffer_room(out, (bytes.size + 2) / 3 * 4);
    while (bytes.size) {
        size_t present = bytes.size;
        unsigned group = 0;
        for (int index = 0; index < 3; index++)
            group = group << 8 | take_byte(&bytes);
        for (size_t index = 0; index < 4; index++)
            *at++ = (char)(index > present ? '=' : alphabet[group >> (18 - 6 * index) & 63]);
    }
    out->size = (size_t)(at - out->data);
}

/* Over 24 bits, even when shifted, if it is no digit. */
static inline uint64_t digit_value(char digit)
{
#define TWO(first, value) [first] = (value) + 1, [(first) + 1] = (value) + 2
#define TEN(first, value)                                                                          \
    TWO(first, value), TWO((first) + 2, (value) + 2), TWO((first) + 4, (value) + 4),               \
        TWO((first) + 6, (value) + 6), TWO((first) + 8, (value) + 8)
#define LETTERS(first, value)                                                                      \
    TEN(first, value), TEN((first) + 10, (value) + 10), TWO((first) + 20, (value) + 20),           \
        TWO((first) + 22, (value) + 22), TWO((first) + 24, (value) + 24)
    static const unsigned char one_more[256] = {LETTERS('A', 0), LETTERS('a', 26),
                                                TEN('0', 52), ['+'] = 63, ['/'] = 64};
    return (uint64_t)one_more[(unsigned char)digit] - 1;
}

static inline uint64_t decode_group(const char *digits, char *bytes)
{
    uint64_t group = digit_value(digits[0]) << 18 | digit_value(digits[1]) << 12 |
                     digit_value(digits[2]) << 6 | digit_value(digits[3]);
    uint32_t word = htobe32((uint32_t)group << 8);
    memcpy(bytes, &word, sizeof word);
    return group;
}

struct slice base64_decode(struct arena *arena, struct slice text)
{
    if (text.size % 4)
        return (struct slice){0};
    char *bytes = arena_bytes(arena, text.size);
    if (text.size == 0)
        return (struct slice){bytes, 0};
    char *at = bytes;
    uint64_t seen = 0;
    for (; text.size > 4; at += 3, text = slice_from(text, 4))
        seen |= decode_group(text.data, at);
    char last[4];
    memcpy(last, text.data, sizeof last);
    size_t size = 3;
    while (size > 1 && last[size] == '=')
        last[size--] = 'A';
    seen |= decode_group(last, at);
    return seen >> 24 ? (struct slice){0} : (struct slice){bytes, (size_t)(at - bytes) + size};
}
