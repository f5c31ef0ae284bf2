#include "decode/payload.h"

struct payload payload_read(struct payload_reader *reader, struct slice bytes,
                            const struct json *parsed, struct arena *arena)
{
    struct payload payload = {0};
    connect_trim(&reader->schemas);
    if (!reader->parser)
        reader->parser = json_parser_new();
    if (!parsed && !(parsed = json_parse(reader->parser, bytes, &payload.problem)))
        payload.problem = arena_format(arena, "not valid JSON: %s", payload.problem);
    else if (!(payload.json = connect_unwrap(&reader->schemas, parsed, &payload.types)))
        payload.problem = "the schema is not valid JSON";
    return payload;
}

void payload_reader_free(struct payload_reader *reader)
{
    json_parser_free(reader->parser);
    connect_free(&reader->schemas);
}
