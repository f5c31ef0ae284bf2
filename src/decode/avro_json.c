#include "decode/avro_json.h"

#include "base/latin1.h"
#include "base/number.h"
#include "decode/object.h"

#include <endian.h>

static bool has_one_member(const struct json *json)
{
    return json->kind == JSON_OBJECT && json->span > 1 && json->span == 1 + json[1].span;
}

/* Java gives a named type's full name, and kcat only its last part. */
static bool names_type(struct slice given, struct slice full)
{
    return slice_equal(given, full) ||
           (full.size > given.size && full.data[full.size - given.size - 1] == '.' &&
            slice_equal(given, slice_from(full, full.size - given.size)));
}

static bool encode_choice(struct buffer *out, const struct avro_type *type, struct slice name,
                          const struct avro_member **chosen)
{
    for (size_t index = 0; index < type->count; index++) {
        if (names_type(name, type->members[index].name)) {
            buffer_add_signed(out, (int64_t)index);
            *chosen = &type->members[index];
            return true;
        }
    }
    return false;
}

static bool encode_real(struct buffer *out, bool is_single, struct slice text, struct arena *arena)
{
    const char *start = arena_copy(arena, text).data;
    char *end;
    double real = strtod(start, &end);
    float single = (float)real;
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    bits = htole64(is_single ? four_bytes((const char *)&single) : bits);
    buffer_add(out, (struct slice){(const char *)&bits, is_single ? sizeof single : sizeof real});
    return end > start && !*end;
}

static void add_counted(struct buffer *out, struct slice bytes)
{
    buffer_add_signed(out, (int64_t)bytes.size);
    buffer_add(out, bytes);
}

static bool encode_string(struct buffer *out, const struct avro_type *type, struct slice text,
                          struct arena *arena)
{
    const struct avro_member *symbol;
    if (type->kind == AVRO_ENUM)
        return encode_choice(out, type, text, &symbol);
    struct slice bytes = type->kind == AVRO_STRING ? text : latin1_from_utf8(arena, text);
    (type->kind == AVRO_FIXED ? buffer_add : add_counted)(out, bytes);
    return bytes.data && (type->kind != AVRO_FIXED || bytes.size == type->count);
}

static bool encode_items(struct buffer *out, const struct avro_type *type, const struct json *json,
                         struct arena *arena)
{
    int64_t count = 0;
    JSON_EACH (item, json)
        count++;
    if (count)
        buffer_add_signed(out, count);
    JSON_EACH (item, json) {
        if (type->kind == AVRO_MAP)
            add_counted(out, item->name);
        if (!avro_json_encode(out, type->items, item, arena))
            return false;
    }
    buffer_add_signed(out, 0);
    return true;
}

static bool encode_fields(struct buffer *out, const struct avro_type *type, const struct json *json,
                          struct arena *arena)
{
    size_t count = 0;
    const struct json *likely = json + 1;
    for (; likely < json + json->span && count < type->count; likely += likely->span) {
        const struct avro_member *field = &type->members[count++];
        const struct json *member =
            slice_equal(likely->name, field->name) ? likely : json_find(json, field->name);
        if (!member || !avro_json_encode(out, field->type, member, arena))
            return false;
    }
    return count == type->count && likely == json + json->span;
}

bool avro_json_encode(struct buffer *out, const struct avro_type *type, const struct json *json,
                      struct arena *arena)
{
    const struct avro_member *branch;
    int64_t number;
    switch (type->kind) {
    case AVRO_NULL:
        return json->kind == JSON_NULL;
    case AVRO_BOOLEAN:
        buffer_add_byte(out, slice_is(json->text, "true"));
        return json->kind == JSON_BOOLEAN;
    case AVRO_INT:
    case AVRO_LONG:
        if (!number_parse_integer(json->text, &number))
            return false;
        buffer_add_signed(out, number);
        return true;
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        return encode_real(out, type->kind == AVRO_FLOAT, json->text, arena);
    case AVRO_ARRAY:
    case AVRO_MAP:
        return json->kind == (type->kind == AVRO_MAP ? JSON_OBJECT : JSON_ARRAY) &&
               encode_items(out, type, json, arena);
    case AVRO_RECORD:
        return json->kind == JSON_OBJECT && encode_fields(out, type, json, arena);
    case AVRO_UNION:
        if (json->kind == JSON_NULL)
            return encode_choice(out, type, json->text, &branch);
        return has_one_member(json) && encode_choice(out, type, json[1].name, &branch) &&
               avro_json_encode(out, branch->type, json + 1, arena);
    default:
        return json->kind == JSON_STRING && encode_string(out, type, json->text, arena);
    }
}

/* Whether it is the like of {"long":5}. */
static bool wraps_unnamed_type(const struct json *json)
{
    static const enum json_kind shown_as[] = {JSON_NULL,   JSON_BOOLEAN, JSON_NUMBER, JSON_NUMBER,
                                              JSON_NUMBER, JSON_NUMBER,  JSON_STRING, JSON_STRING,
                                              JSON_ARRAY,  JSON_OBJECT};
    enum avro_kind kind = avro_kind_named(json[1].name);
    return kind > AVRO_NULL && kind <= AVRO_MAP &&
           (json[1].kind == shown_as[kind] || kind == AVRO_FLOAT || kind == AVRO_DOUBLE);
}

/* Debezium calls the row's record Value, and GoldenGate columns. */
static bool is_sure_to_be_a_union(const struct json *member)
{
    if (connect_is_image(member->name))
        return member[1].kind == JSON_OBJECT && (names_type(slice_of("Value"), member[1].name) ||
                                                 names_type(slice_of("columns"), member[1].name));
    return wraps_unnamed_type(member) && !slice_is(member->name, "data") &&
           !slice_is(member->name, "old");
}

/* Appends the members of `container` to those of its copy. */
static void copy_unwrapped(struct json *copy, const struct json *container, struct arena *arena)
{
    JSON_EACH (member, container) {
        bool is_union =
            has_one_member(member) && (member[1].kind == JSON_OBJECT || wraps_unnamed_type(member));
        const struct json *value = member + is_union;
        struct json *node = copy + copy->span;
        *node = (struct json){value->kind, 1, member->name, value->text};
        struct slice base64 = is_union && slice_is(value->name, "bytes")
                                  ? latin1_to_base64(arena, value->text)
                                  : (struct slice){0};
        if (base64.data || value->kind >= JSON_ARRAY)
            node->text = base64;
        copy_unwrapped(node, value, arena);
        copy->span += node->span;
    }
}

const struct json *avro_json_without_unions(const struct json *message, struct arena *arena)
{
    if (message->kind != JSON_OBJECT)
        return message;
    JSON_EACH (member, message) {
        if (has_one_member(member) && is_sure_to_be_a_union(member)) {
            struct json *copy = object_new(arena, message->span);
            copy_unwrapped(copy, message, arena);
            return copy;
        }
    }
    return message;
}
