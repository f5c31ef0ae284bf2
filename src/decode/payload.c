#include "decode/payload.h"

#include "base/hash.h"
#include "decode/avro_json.h"

static const struct payload not_yet = {.problem = "its schema has not come yet", .may_pass = true};

static struct payload read_json(struct payload_reader *reader, struct slice bytes,
                                const struct json *parsed, struct arena *arena)
{
    struct payload payload = {0};
    connect_trim(&reader->schemas);
    if (!reader->parser)
        reader->parser = json_parser_new();
    if (!parsed && !(parsed = json_parse(reader->parser, bytes, &payload.problem)))
        payload.problem = json_is_over_limit(payload.problem)
                              ? payload.problem
                              : arena_format(arena, "not valid JSON: %s", payload.problem);
    else if (!(payload.json = connect_unwrap(&reader->schemas, parsed, &payload.types)))
        payload.problem = "the schema is not valid JSON";
    else if (payload.json == parsed)
        payload.json = avro_json_without_unions(parsed, arena);
    return payload;
}

static struct payload read_avro(struct payload_reader *reader, struct frame frame, bool is_needed,
                                struct arena *arena)
{
    const struct framed_schema *schema = frames_find(&reader->frames, frame.id, is_needed);
    if (!schema)
        return not_yet;
    if (schema->problem)
        return (struct payload){.problem = arena_copy(arena, slice_of(schema->problem)).data};
    struct payload payload = {avro_read(&reader->avro, schema->type, frame.datum),
                              .types = schema->row_types};
    if (!payload.json)
        payload.problem = arena_format(arena, "not valid Avro for schema %s: %s", schema->name,
                                       reader->avro.problem);
    return payload;
}

/* Beside JSON values, a key that starts with a zero may be any binary number. Its tombstone then
 * finds the hash of its plain bytes in the partition. */
static bool key_needs_schema(const struct record *record)
{
    if (record->value.size)
        return frame_of_value(record).id.data != NULL;
    const uint64_t *last_delete = record_last_delete(record);
    return !last_delete || *last_delete != (hash_bytes(record->key) | 1);
}

/* A tombstone is nothing but its key. */
static struct payload check_tombstone(struct payload_reader *reader, const struct record *record,
                                      struct arena *arena)
{
    struct frame frame = frame_of_key(record, record->key);
    if (!frame.id.data || !key_needs_schema(record))
        return (struct payload){0};
    struct payload key = read_avro(reader, frame, true, arena);
    return (struct payload){.problem = key.problem ? arena_format(arena, "the key: %s", key.problem)
                                                   : NULL,
                            .may_pass = key.may_pass};
}

struct payload payload_read_value(struct payload_reader *reader, const struct record *record,
                                  struct arena *arena)
{
    if (!record->parsed && record->value.size == 0)
        return check_tombstone(reader, record, arena);
    struct frame frame = frame_of_value(record);
    if (!frame.id.data)
        return read_json(reader, record->value, record->parsed, arena);
    /* Few messages need their key, but a later one may, when the registry is away. */
    return frames_fetch_keys(&reader->frames, record) ? read_avro(reader, frame, true, arena)
                                                      : not_yet;
}

struct payload payload_read_key(struct payload_reader *reader, const struct record *record,
                                struct slice bytes, struct arena *arena)
{
    struct frame frame = frame_of_key(record, bytes);
    if (!frame.id.data)
        return bytes.size ? read_json(reader, bytes, NULL, arena) : (struct payload){0};
    struct payload key = read_avro(reader, frame, key_needs_schema(record), arena);
    if (key.problem) { /* so that its bytes are not taken for a column's value */
        struct json *nothing = arena_new(arena, sizeof *nothing);
        *nothing = (struct json){JSON_NULL, 1, {0}, bytes};
        key.json = nothing;
    }
    return key;
}

void payload_reader_free(struct payload_reader *reader)
{
    frames_free(&reader->frames);
    avro_reader_free(&reader->avro);
    json_parser_free(reader->parser);
    connect_free(&reader->schemas);
}
