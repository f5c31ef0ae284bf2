#include "input/peek.h"

#include "decode/formats.h"

bool peek_at(struct peek *peek, const struct record *record)
{
    arena_reset(&peek->arena);
    struct payload value = payload_read_value(&peek->values, record, &peek->arena);
    peek->event = (struct event){.kind = EVENT_DELETE};
    peek->is_tombstone = record->value.size == 0 || json_is(value.json, JSON_NULL);
    return peek->is_tombstone ||
           (value.json && !formats_read(value.json, record, &peek->arena, &peek->event) &&
            peek->event.kind != EVENT_OTHER);
}

void peek_free(struct peek *peek)
{
    payload_reader_free(&peek->values);
    arena_free(&peek->arena);
}
