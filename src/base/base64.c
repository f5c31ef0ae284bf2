#include "base/base64.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(struct buffer *out, struct slice bytes)
{
    while (bytes.size) {
        size_t present = bytes.size;
        unsigned group = 0;
        for (int index = 0; index < 3; index++)
            group = group << 8 | take_byte(&bytes);
        for (size_t index = 0; index < 4; index++)
            buffer_add_byte(out, index > present ? '=' : alphabet[group >> (18 - 6 * index) & 63]);
    }
}

static int digit_value(char digit)
{
    if (digit >= 'A' && digit <= 'Z')
        return digit - 'A';
    if (digit >= 'a' && digit <= 'z')
        return digit - 'a' + 26;
    if (digit >= '0' && digit <= '9')
        return digit - '0' + 52;
    return digit == '+' ? 62 : digit == '/' ? 63 : -1;
}

struct slice base64_decode(struct arena *arena, struct slice text)
{
    if (text.size % 4)
        return (struct slice){0};
    for (int padding = 0; padding < 2 && text.size && text.data[text.size - 1] == '='; padding++)
        text.size--;
    char *bytes = arena_bytes(arena, text.size);
    size_t size = 0;
    unsigned pending = 0;
    unsigned pending_bits = 0;
    for (size_t index = 0; index < text.size; index++) {
        int value = digit_value(text.data[index]);
        if (value < 0)
            return (struct slice){0};
        pending = pending << 6 | (unsigned)value;
        pending_bits += 6;
        if (pending_bits >= 8) {
            pending_bits -= 8;
            bytes[size++] = (char)(pending >> pending_bits);
        }
    }
    return (struct slice){bytes, size};
}
