#include "decode/formats.h"

/* One pass spares a row those of each format. Every other message has an object or array in it, or
 * one of these names. */
static bool is_plain_row(const struct json *message)
{
    JSON_EACH (member, message) {
        struct slice name = member->name;
        if (member->kind >= JSON_ARRAY || slice_is(name, "before") || slice_is(name, "op_type") ||
            slice_is(name, "isDdl") || slice_is(name, "database") ||
            slice_is(name, "event_count") || slice_is(name, "ts_ms"))
            return false;
    }
    return true;
}

const char *formats_read(const struct json *message, const struct record *record,
                         struct arena *arena, struct event *event)
{
    static format_reader *const formats[] = {debezium_read, goldengate_read, canal_read,
                                             maxwell_read};
    const char *problem = NULL;
    *event = (struct event){.arena = arena};
    if (message->kind != JSON_OBJECT)
        return "the message is not a JSON object, as a change in any known format is";
    size_t count = is_plain_row(message) ? 0 : COUNT_OF(formats);
    for (size_t index = 0; index < count; index++) {
        if (formats[index](message, event, &problem) != FORMAT_NOT_MINE)
            return problem;
        *event = (struct event){.arena = arena};
    }
    return flattened_read(message, record, event);
}
