#include "query/moment.h"

#include "base/json_write.h"
#include "decode/calendar.h"

void moment_write_member(struct buffer *out, const char *name, int64_t time_ms)
{
    static const struct type milliseconds = {.kind = TYPE_TIMESTAMP, .units_per_second = 1000};
    struct arena arena = {0};
    struct slice text = calendar_format(time_ms, &milliseconds, &arena);
    json_write_name(out, slice_of(name));
    if (text.data)
        buffer_format(out, "\"%.*sZ\"", SLICE_ARGS(text));
    else
        buffer_add_text(out, "null");
    arena_free(&arena);
}
