#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_grow(struct buffer *buffer, size_t extra)
{
    buffer->capacity = buffer->size + buffer->size / 2 + extra + 64;
    buffer->data = memory_resize(buffer->data, buffer->capacity);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    for (size_t room = 64;;) {
        va_list arguments;
        va_start(arguments, format);
        size_t size = (size_t)vsnprintf(buffer_room(buffer, room), room, format, arguments);
        va_end(arguments);
        if (size < room) {
            buffer->size += size;
            return;
        }
        room = size + 1;
    }
}

const char *buffer_text(struct buffer *buffer)
{
    *buffer_room(buffer, 1) = '\0';
    return buffer->data;
}
