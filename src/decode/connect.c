#include "decode/connect.h"

#include "base/number.h"

enum {
    MAX_CACHED_BYTES = 16 * MIB,
    MILLI = 1000,
    MICRO = 1000 * MILLI,
    NANO = 1000 * MICRO,
};

static const struct {
    const char *name;
    struct type type;
} logical_types[] = {
    {"org.apache.kafka.connect.data.Decimal", {.kind = TYPE_DECIMAL, .base64 = true}},
    {"org.apache.kafka.connect.data.Date", {.kind = TYPE_DATE}},
    {"org.apache.kafka.connect.data.Time", {.kind = TYPE_TIME, .units_per_second = MILLI}},
    {"org.apache.kafka.connect.data.Timestamp",
     {.kind = TYPE_TIMESTAMP, .units_per_second = MILLI}},
    {"io.debezium.data.VariableScaleDecimal", {.kind = TYPE_DECIMAL}},
    {"io.debezium.data.Json", {.kind = TYPE_JSON}},
    {"io.debezium.time.Date", {.kind = TYPE_DATE}},
    {"io.debezium.time.Time", {.kind = TYPE_TIME, .units_per_second = MILLI}},
    {"io.debezium.time.MicroTime", {.kind = TYPE_TIME, .units_per_second = MICRO}},
    {"io.debezium.time.NanoTime", {.kind = TYPE_TIME, .units_per_second = NANO}},
    {"io.debezium.time.Timestamp", {.kind = TYPE_TIMESTAMP, .units_per_second = MILLI}},
    {"io.debezium.time.MicroTimestamp", {.kind = TYPE_TIMESTAMP, .units_per_second = MICRO}},
    {"io.debezium.time.NanoTimestamp", {.kind = TYPE_TIMESTAMP, .units_per_second = NANO}},
};

static struct type type_of_field(const struct json *field)
{
    struct type type = {.kind = slice_is(json_get_text(field, "type"), "bytes") ? TYPE_BINARY
                                                                                : TYPE_AS_SENT};
    for (size_t index = 0; index < COUNT_OF(logical_types); index++)
        if (slice_is(json_get_text(field, "name"), logical_types[index].name))
            type = logical_types[index].type;
    if (type.base64) {
        int64_t scale;
        bool usable =
            number_parse_integer(json_get_text(json_get(field, "parameters"), "scale"), &scale) &&
            scale >= -MAX_DECIMAL_SCALE && scale <= MAX_DECIMAL_SCALE;
        if (!usable)
            return (struct type){.kind = TYPE_AS_SENT}; /* a scale is never guessed */
        type.scale = (int)scale;
    }
    return type;
}

/* An envelope describes the row under "after"; a key's schema is the row's. */
static const struct json *row_fields(const struct json *schema)
{
    const struct json *fields = json_get(schema, "fields");
    if (!json_is(fields, JSON_ARRAY))
        return NULL;
    JSON_EACH (field, fields) {
        struct slice name = json_get_text(field, "field");
        if ((slice_is(name, "after") || slice_is(name, "before")) && json_get(field, "fields"))
            return row_fields(field);
    }
    return fields;
}

static struct row_types *read_schema(struct connect_schemas *schemas, struct slice text)
{
    if (!schemas->parser)
        schemas->parser = json_parser_new();
    const char *problem;
    const struct json *schema = json_parse(schemas->parser, text, &problem);
    if (!schema)
        return NULL;
    const struct json *fields = row_fields(schema);
    size_t count = 0;
    if (fields)
        JSON_EACH (field, fields)
            count++;
    struct row_types *types =
        arena_new(&schemas->arena, sizeof *types + count * sizeof types->fields[0]);
    if (fields)
        JSON_EACH (field, fields)
            types->fields[types->count++] = (struct field_type){
                arena_copy(&schemas->arena, json_get_text(field, "field")), type_of_field(field)};
    map_put(&schemas->by_text, arena_copy(&schemas->arena, text), types);
    return types;
}

static bool is_wrapped(const struct json *message, const struct json *payload)
{
    const struct json *schema = json_get(message, "schema");
    if (!schema)
        return payload->kind == JSON_OBJECT && message->span == 1 + payload->span;
    return (schema->kind == JSON_OBJECT || schema->kind == JSON_NULL) &&
           message->span == 2 + payload->span;
}

const struct json *connect_unwrap(struct connect_schemas *schemas, const struct json *message,
                                  const struct row_types **types)
{
    *types = NULL;
    const struct json *payload = json_get(message, "payload");
    if (!payload || !is_wrapped(message, payload))
        return message;
    const struct json *schema = json_get_object(message, "schema");
    if (!schema)
        return payload;
    *types = map_get(&schemas->by_text, schema->text);
    if (!*types)
        *types = read_schema(schemas, schema->text);
    return *types ? payload : NULL;
}

void connect_trim(struct connect_schemas *schemas)
{
    if (schemas->arena.used > MAX_CACHED_BYTES)
        connect_free(schemas);
}

void connect_free(struct connect_schemas *schemas)
{
    arena_free(&schemas->arena);
    map_free(&schemas->by_text);
    json_parser_free(schemas->parser);
    schemas->parser = NULL;
}

const struct type *row_types_find(const struct row_types *types, struct slice name, size_t place)
{
    for (size_t tried = 0; types && tried < types->count; tried++, place++) {
        const struct field_type *field =
            &types->fields[place < types->count ? place : place % types->count];
        if (slice_equal(field->name, name))
            return field->type.kind == TYPE_AS_SENT ? NULL : &field->type;
    }
    return NULL;
}
