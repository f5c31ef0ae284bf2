#include "query/moment.h"

#include "base/json_write.h"
#include "decode/calendar.h"

void moment_write(struct buffer *out, int64_t time_ms)
{
    static const struct type milliseconds = {.kind = TYPE_TIMESTAMP, .units_per_second = 1000};
    struct arena arena = {0};
    buffer_add(out, calendar_format(time_ms, &milliseconds, &arena));
    buffer_add_byte(out, 'Z');
    arena_free(&arena);
}

void moment_write_member(struct buffer *out, const char *name, int64_t time_ms)
{
    json_write_name(out, slice_of(name));
    buffer_add_byte(out, '"');
    moment_write(out, time_ms);
    buffer_add_byte(out, '"');
}
