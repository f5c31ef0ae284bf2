/* Growable bytes, and the variable-length integers that are packed into them. Starts zeroed. */
#pragma once

#include "base/memory.h"
#include "base/slice.h"

#include <stdint.h>

enum {
    MAX_VARINT_BYTES = 10
};

struct buffer {
    char *data;
    size_t size, capacity;
};

void buffer_grow(struct buffer *buffer, size_t extra);
void buffer_free(struct buffer *buffer);
PRINTF_LIKE(2) void buffer_format(struct buffer *buffer, const char *format, ...);
/* The contents as a C string, valid until the next change. */
const char *buffer_text(struct buffer *buffer);

/* Where `extra` more bytes can be written; the caller then raises `size`. */
__attribute__((returns_nonnull)) static inline char *buffer_room(struct buffer *buffer,
                                                                 size_t extra)
{
    if (buffer->capacity - buffer->size <= extra)
        buffer_grow(buffer, extra);
    return buffer->data + buffer->size;
}

static inline struct slice buffer_slice(const struct buffer *buffer)
{
    return (struct slice){buffer->data ? buffer->data : "", buffer->size};
}

static inline void buffer_add(struct buffer *buffer, struct slice bytes)
{
    if (bytes.size)
        memcpy(buffer_room(buffer, bytes.size), bytes.data, bytes.size);
    buffer->size += bytes.size;
}

static inline void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, slice_of(text));
}

static inline void buffer_add_byte(struct buffer *buffer, unsigned byte)
{
    *buffer_room(buffer, 1) = (char)byte;
    buffer->size++;
}

static inline char *varint_write(char *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    return at;
}

static inline void buffer_add_varint(struct buffer *buffer, uint64_t number)
{
    char *start = buffer_room(buffer, MAX_VARINT_BYTES);
    buffer->size += (size_t)(varint_write(start, number) - start);
}

static inline void buffer_add_signed(struct buffer *buffer, int64_t number)
{
    buffer_add_varint(buffer, ((uint64_t)number << 1) ^ (number < 0 ? UINT64_MAX : 0));
}

static inline void buffer_add_sized(struct buffer *buffer, struct slice bytes)
{
    buffer_add_varint(buffer, bytes.size);
    buffer_add(buffer, bytes);
}

/* With its NUL, for take_string. */
static inline void buffer_add_string(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, (struct slice){text, strlen(text) + 1});
}

/* Each take_* consumes the front of `rest`, and yields zeros rather than read past its end. */

static inline struct slice take_bytes(struct slice *rest, size_t size)
{
    struct slice front = {rest->data, size < rest->size ? size : rest->size};
    *rest = slice_from(*rest, front.size);
    return front;
}

static inline unsigned take_byte(struct slice *rest)
{
    if (rest->size == 0)
        return 0;
    rest->size--;
    return (unsigned char)*rest->data++;
}

static inline uint64_t take_varint(struct slice *rest)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = take_byte(rest);
        number |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return number;
}

static inline int64_t take_signed(struct slice *rest)
{
    uint64_t folded = take_varint(rest);
    return (int64_t)((folded >> 1) ^ -(folded & 1));
}

static inline struct slice take_sized(struct slice *rest)
{
    return take_bytes(rest, take_varint(rest));
}

static inline const char *take_string(struct slice *rest)
{
    size_t size = rest->size ? strnlen(rest->data, rest->size) : 0;
    struct slice front = take_bytes(rest, size + 1);
    return front.size > size ? front.data : "";
}
