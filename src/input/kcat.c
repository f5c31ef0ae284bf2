#include "input/kcat.h"

#include "base/base64.h"
#include "base/bounds.h"
#include "base/json_write.h"
#include "base/latin1.h"
#include "base/number.h"
#include "decode/avro_write.h"

struct slice kcat_text(const struct json *node)
{
    return node && node->kind != JSON_NULL ? node->text : (struct slice){0};
}

static struct slice read_bytes(struct kcat_reader *reader, const struct json *node, bool in_base64,
                               struct record *record)
{
    struct slice text = kcat_text(node);
    if (!text.data || (!in_base64 && !reader->is_latin1))
        return text;
    if (!in_base64) {
        struct slice bytes = latin1_from_utf8(&reader->arena, text);
        return bytes.data ? bytes : text;
    }
    struct slice bytes = base64_decode(&reader->arena, text);
    if (!bytes.data)
        record->damage = "the line says that it is in base64, and is not";
    return bytes.data ? bytes : text;
}

static void read_headers(struct kcat_reader *reader, const struct json *headers, bool in_base64,
                         struct record *record)
{
    reader->headers.count = 0;
    const struct json *name = NULL;
    JSON_EACH (node, headers) {
        if (headers->kind == JSON_ARRAY && !name) {
            name = node;
            continue;
        }
        LIST_ADD(reader->headers, (struct header){name ? name->text : node->name,
                                                  read_bytes(reader, node, in_base64, record)});
        name = NULL;
    }
    record->headers = reader->headers.items;
    record->header_count = reader->headers.count;
}

/* The bytes that kcat had before it showed them as JSON. None if they cannot be told. */
static struct slice as_avro(struct kcat_reader *reader, const struct json *json,
                            struct slice schema_id, struct record *record)
{
    int64_t number = 0;
    struct buffer *out = &reader->encoded;
    if (!number_parse_integer(schema_id, &number) || number < 1 || number > INT32_MAX) {
        record->damage = "the line has a schema id that is not one";
        return (struct slice){0};
    }
    out->size = 0;
    for (int shift = 32; shift >= 0; shift -= 8)
        buffer_add_byte(out, (unsigned)(number >> shift) & 0xff);
    const struct framed_schema *schema = frames_find(&reader->frames, buffer_slice(out), true);
    reader->must_wait |= !schema;
    if (schema && schema->type && avro_write_shown(out, schema->type, json, &reader->arena))
        return arena_copy(&reader->arena, buffer_slice(out));
    if (schema)
        record->damage =
            schema->problem
                ? arena_copy(&reader->arena, slice_of(schema->problem)).data
                : arena_format(&reader->arena, "what kcat printed does not fit schema %s",
                               schema->name);
    return (struct slice){0};
}

/* What `kcat -s avro` adds to a line, and `iidfinder capture`. */
static void read_avro(struct kcat_reader *reader, const struct json *line, struct record *record)
{
    const struct json *schemas = json_get_object(line, "schemas");
    if (schemas && reader->frames.registry)
        JSON_EACH (schema, schemas)
            registry_add_captured(reader->frames.registry,
                                  (struct schema_document){schema->name, schema->text});
    struct slice id = json_get_text(line, "key_schema_id");
    const struct json *key = json_get(line, "key");
    if (id.data && key)
        record->key = as_avro(reader, key, id, record);
    if ((id = json_get_text(line, "value_schema_id")).data)
        record->value = as_avro(reader, json_get(line, "payload"), id, record);
    if (json_get(line, "payload_error") || json_get(line, "key_error"))
        record->damage = "kcat could not decode the message; capture it again";
}

bool kcat_read_place(const struct json *line, struct offsets *offsets, struct record *record)
{
    struct slice topic = json_get_text(line, "topic");
    if (topic.size == 0 || topic.size > MAX_NAME_BYTES || memchr(topic.data, '\0', topic.size))
        return false;
    int64_t number;
    int64_t offset;
    if (!number_parse_integer(json_get_text(line, "partition"), &number) ||
        !number_parse_integer(json_get_text(line, "offset"), &offset) || number < 0 ||
        number > INT32_MAX || offset < 0 || offset == INT64_MAX)
        return false;
    record->partition = offsets_partition(offsets, topic, (int32_t)number);
    record->topic = record->partition->topic;
    record->offset = offset;
    return true;
}

bool kcat_read(struct kcat_reader *reader, const struct json *line, struct offsets *offsets,
               struct record *record)
{
    const struct json *payload = json_get(line, "payload");
    if (!payload || !kcat_read_place(line, offsets, record))
        return false;
    arena_reset(&reader->arena);
    bool in_base64 = slice_is(json_get_text(line, "encoding"), "base64");
    if (reader->wants_time)
        number_parse_integer(json_get_text(line, "ts"), &record->time_ms);
    record->key = read_bytes(reader, json_get(line, "key"), in_base64, record);
    const struct json *headers = json_get(line, "headers");
    if (headers)
        read_headers(reader, headers, in_base64, record);
    struct slice whole_line = record->value;
    record->value = read_bytes(reader, payload, in_base64, record);
    bool may_be_avro = false;
    JSON_EACH (member, line) /* the usual names are shorter */
        may_be_avro |= member->kind == JSON_OBJECT || member->name.size > strlen("partition") ||
                       slice_is(member->name, "key_error");
    if (may_be_avro)
        read_avro(reader, line, record);
    if (record->damage)
        record->value = whole_line;
    return true;
}

void kcat_reader_free(struct kcat_reader *reader)
{
    arena_free(&reader->arena);
    free(reader->headers.items);
    frames_free(&reader->frames);
    buffer_free(&reader->encoded);
}

static bool is_all_text(const struct record *record)
{
    for (size_t index = 0; index < record->header_count; index++)
        if (!json_is_utf8(record->headers[index].value))
            return false;
    return json_is_utf8(record->key) && json_is_utf8(record->value);
}

static void write_bytes(struct buffer *out, struct slice bytes, bool as_text)
{
    struct value value = value_of_bytes(!bytes.data ? VALUE_NULL
                                        : as_text   ? VALUE_TEXT
                                                    : VALUE_BLOB,
                                        bytes);
    json_write_value(out, &value);
}

static void write_schemas(struct buffer *out, struct registry *registry)
{
    struct schema_document document;
    if (!registry || !registry_take_new(registry, &document))
        return;
    json_write_name(out, slice_of("schemas"));
    buffer_add_byte(out, '{');
    do {
        json_write_name(out, document.path);
        buffer_add(out, document.text);
    } while (registry_take_new(registry, &document));
    buffer_add_byte(out, '}');
}

void kcat_write(struct buffer *out, const struct record *record, struct registry *registry)
{
    bool as_text = is_all_text(record);
    buffer_add_byte(out, '{');
    json_write_text_member(out, "topic", record->topic);
    json_write_integer_member(out, "partition", record->partition->number);
    json_write_integer_member(out, "offset", record->offset);
    json_write_text_member(out, "tstype", record->time_type);
    json_write_integer_member(out, "ts", record->time_ms);
    json_write_integer_member(out, "broker", record->broker);
    if (!as_text)
        json_write_text_member(out, "encoding", "base64");
    if (record->header_count) {
        json_write_name(out, slice_of("headers"));
        buffer_add_byte(out, '[');
        for (size_t index = 0; index < record->header_count; index++) {
            const struct header *header = &record->headers[index];
            json_write_comma(out);
            write_bytes(out, header->name, json_is_utf8(header->name));
            json_write_comma(out);
            write_bytes(out, header->value, as_text);
        }
        buffer_add_byte(out, ']');
    }
    json_write_name(out, slice_of("key"));
    write_bytes(out, record->key, as_text);
    json_write_name(out, slice_of("payload"));
    write_bytes(out, record->value, as_text);
    write_schemas(out, registry);
    buffer_add_text(out, "}\n");
}
