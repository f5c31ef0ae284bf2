#include "base/latin1.h"

#include "base/base64.h"

void latin1_to_utf8(struct buffer *out, struct slice bytes)
{
    while (bytes.size) {
        unsigned byte = take_byte(&bytes);
        if (byte >= 0x80)
            buffer_add_byte(out, 0xc0 | byte >> 6);
        buffer_add_byte(out, byte & (byte >= 0x80 ? 0xbf : 0x7f));
    }
}

struct slice latin1_from_utf8(struct arena *arena, struct slice text)
{
    char *bytes = arena_bytes(arena, text.size);
    size_t size = 0;
    while (text.size) {
        unsigned byte = take_byte(&text);
        if (byte > 0xc3)
            return (struct slice){0};
        bytes[size++] = (char)(byte < 0x80 ? byte : byte << 6 | (take_byte(&text) & 0x3f));
    }
    return (struct slice){bytes, size};
}

struct slice latin1_to_base64(struct arena *arena, struct slice text)
{
    struct slice bytes = latin1_from_utf8(arena, text);
    if (!bytes.data)
        return bytes;
    struct buffer out = {0};
    base64_encode(&out, bytes);
    struct slice base64 = arena_copy(arena, buffer_slice(&out));
    buffer_free(&out);
    return base64;
}
