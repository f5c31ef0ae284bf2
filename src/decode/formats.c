#include "decode/formats.h"

const char *formats_read(const struct json *message, const struct record *record,
                         struct arena *arena, struct event *event)
{
    static format_reader *const formats[] = {debezium_read, goldengate_read, canal_read,
                                             maxwell_read};
    const char *problem = NULL;
    *event = (struct event){.arena = arena};
    if (message->kind != JSON_OBJECT)
        return "the message is not a JSON object, as a change in any known format is";
    for (size_t index = 0; index < COUNT_OF(formats); index++) {
        if (formats[index](message, event, &problem) != FORMAT_NOT_MINE)
            return problem;
        *event = (struct event){.arena = arena};
    }
    return flattened_read(message, record, event);
}
