/* Oracle GoldenGate's JSON operation format. */
#include "decode/calendar.h"
#include "decode/event.h"

#include <ctype.h>

/* Up to 38 digits: 19 to a word. */
static bool read_position(struct slice digits, uint64_t *position)
{
    enum {
        WORD_DIGITS = 19
    };
    if (digits.size == 0 || digits.size > (size_t)2 * WORD_DIGITS)
        return false;
    for (size_t index = 0; index < digits.size; index++) {
        if (!isdigit((unsigned char)digits.data[index]))
            return false;
        uint64_t *word = &position[digits.size - index > WORD_DIGITS];
        *word = *word * 10 + (uint64_t)(digits.data[index] - '0');
    }
    return true;
}

static bool read_kind(struct slice op, enum event_kind *kind)
{
    /* The letters are the default, and the words a common setting. In the order of the enum. */
    static const char *const words[] = {"INSERT", "UPDATE", "DELETE", "TRUNCATE"};
    for (size_t index = 0; index < COUNT_OF(words); index++) {
        if (slice_equal_folded(op, (struct slice){words[index], 1}) ||
            slice_equal_folded(op, slice_of(words[index]))) {
            *kind = (enum event_kind)index;
            return true;
        }
    }
    return false;
}

enum format_result goldengate_read(const struct json *message, struct event *event,
                                   const char **problem)
{
    struct slice op = json_get_text(message, "op_type");
    if (!op.data)
        return FORMAT_NOT_MINE;
    if (!read_kind(op, &event->kind)) {
        *problem = "\"op_type\" is none of GoldenGate's operations I, U, D and T";
        return FORMAT_BROKEN;
    }
    event->table = json_get_text(message, "table");
    event->before = json_get_object(message, "before");
    event->after = json_get_object(message, "after");
    struct stamp *stamp = &event->stamp;
    stamp->has_position = read_position(json_get_text(message, "pos"), stamp->position);
    stamp->has_time = calendar_parse_ms(json_get_text(message, "op_ts"), &stamp->time_ms);
    return FORMAT_READ;
}
