#include "base/key.h"

/* An integer is a tag that gives its sign and length, then big-endian bytes. Text and blobs end
 * in END, and inside them END and ESCAPE are written as ESCAPE and the byte plus one. */
enum {
    END = 0,
    ESCAPE = 1,
    TAG_MINUS_ONE = 0x18,
    TAG_ZERO = 0x19,
    TAG_TEXT = 0x30,
    TAG_BLOB = 0x40,
};

static void add_integer(struct buffer *key, int64_t integer)
{
    uint64_t magnitude = integer < 0 ? ~(uint64_t)integer : (uint64_t)integer;
    unsigned length = magnitude ? 8 - (unsigned)__builtin_clzll(magnitude) / 8 : 0;
    char *at = buffer_room(key, 9);
    *at++ = (char)(integer < 0 ? TAG_MINUS_ONE - length : TAG_ZERO + length);
    key->size += 1 + length;
    while (length--)
        *at++ = (char)((uint64_t)integer >> (8 * length));
}

void key_add(struct buffer *key, const struct value *value)
{
    if (value_is_integer(value)) {
        add_integer(key, value->integer);
        return;
    }
    char *start = buffer_room(key, 2 * (size_t)value->size + 2);
    char *at = start;
    *at++ = value->kind == VALUE_BLOB ? TAG_BLOB : TAG_TEXT;
    for (size_t index = 0; index < value->size; index++) {
        unsigned char byte = (unsigned char)value->data[index];
        if (byte <= ESCAPE) {
            *at++ = ESCAPE;
            byte++;
        }
        *at++ = (char)byte;
    }
    *at++ = END;
    key->size += (size_t)(at - start);
}

bool key_add_columns(struct buffer *key, const struct value *row, const size_t *columns,
                     size_t count)
{
    for (size_t index = 0; index < count; index++)
        if (value_is_null(&row[columns[index]]))
            return false;
    for (size_t index = 0; index < count; index++)
        key_add(key, &row[columns[index]]);
    return true;
}

static size_t first_column_size(struct slice key)
{
    unsigned tag = (unsigned char)key.data[0];
    if (tag >= TAG_TEXT)
        return strnlen(key.data, key.size) + 1;
    return 1 + (tag >= TAG_ZERO ? tag - TAG_ZERO : TAG_MINUS_ONE - tag);
}

static struct slice unescape(struct slice escaped, struct arena *arena)
{
    if (!memchr(escaped.data, ESCAPE, escaped.size))
        return escaped;
    char *bytes = arena_bytes(arena, escaped.size);
    size_t size = 0;
    while (escaped.size) {
        unsigned byte = take_byte(&escaped);
        bytes[size++] = (char)(byte == ESCAPE ? take_byte(&escaped) - 1 : byte);
    }
    return (struct slice){bytes, size};
}

struct value key_take(struct slice *key, struct arena *arena)
{
    struct slice column = take_bytes(key, first_column_size(*key));
    unsigned tag = take_byte(&column);
    if (tag >= TAG_TEXT) {
        column.size--;
        return value_of_bytes(tag == TAG_BLOB ? VALUE_BLOB : VALUE_TEXT, unescape(column, arena));
    }
    uint64_t bits = tag >= TAG_ZERO ? 0 : UINT64_MAX;
    while (column.size)
        bits = bits << 8 | take_byte(&column);
    return value_of_integer((int64_t)bits);
}

struct slice key_prefix(struct slice key, size_t count)
{
    struct slice rest = key;
    while (count--)
        take_bytes(&rest, first_column_size(rest));
    return (struct slice){key.data, key.size - rest.size};
}
