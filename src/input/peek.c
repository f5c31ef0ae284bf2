#include "input/peek.h"

#include "decode/formats.h"

bool peek_at(struct peek *peek, const struct record *record)
{
    arena_reset(&peek->arena);
    connect_trim(&peek->schemas);
    if (!peek->parser)
        peek->parser = json_parser_new();
    const char *problem;
    const struct row_types *types;
    const struct json *message = record->parsed;
    if (!message && record->value.size)
        message = json_parse(peek->parser, record->value, &problem);
    if (message)
        message = connect_unwrap(&peek->schemas, message, &types);
    peek->event = (struct event){.kind = EVENT_DELETE};
    peek->is_tombstone = record->value.size == 0 || json_is(message, JSON_NULL);
    return peek->is_tombstone ||
           (message && !formats_read(message, record, &peek->arena, &peek->event) &&
            peek->event.kind != EVENT_OTHER);
}

void peek_free(struct peek *peek)
{
    json_parser_free(peek->parser);
    connect_free(&peek->schemas);
    arena_free(&peek->arena);
}
