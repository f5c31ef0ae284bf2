#include "decode/avro_write.h"

#include "base/latin1.h"
#include "base/number.h"
#include "decode/avro_json.h"

#include <endian.h>

enum {
    MAX_BLANK_SIZE = 64 * KIB /* in values and bytes */
};

static bool encode_choice(struct buffer *out, const struct avro_type *type, struct slice name,
                          const struct avro_member **chosen)
{
    for (size_t index = 0; index < type->count; index++) {
        if (avro_names_type(name, type->members[index].name)) {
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
        if (!avro_write_shown(out, type->items, item, arena))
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
        if (!member || !avro_write_shown(out, field->type, member, arena))
            return false;
    }
    return count == type->count && likely == json + json->span;
}

bool avro_write_shown(struct buffer *out, const struct avro_type *type, const struct json *json,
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
        return avro_json_may_be_union(json) && encode_choice(out, type, json[1].name, &branch) &&
               avro_write_shown(out, branch->type, json + 1, arena);
    default:
        return json->kind == JSON_STRING && encode_string(out, type, json->text, arena);
    }
}

static bool write_blank(struct buffer *out, const struct avro_type *type, size_t *budget, int depth)
{
    if (depth > MAX_JSON_DEPTH || (*budget)-- == 0)
        return false;
    size_t index = 0;
    switch (type->kind) {
    case AVRO_UNION:
        while (index + 1 < type->count && type->members[index].type->kind != AVRO_NULL)
            index++;
        buffer_add_signed(out, (int64_t)index);
        return type->count && write_blank(out, type->members[index].type, budget, depth + 1);
    case AVRO_RECORD:
        while (index < type->count &&
               write_blank(out, type->members[index].type, budget, depth + 1))
            index++;
        return index == type->count;
    default:
        break;
    }
    if (type->is_big_decimal || (type->kind == AVRO_BYTES && type->logical.base64)) {
        /* A decimal needs a byte. */
        buffer_add(out, type->is_big_decimal ? (struct slice){"\6\2\0\0", 4}
                                             : (struct slice){"\2\0", 2});
        return true;
    }
    size_t zeros = type->kind == AVRO_FIXED    ? type->count
                   : type->kind == AVRO_DOUBLE ? sizeof(double)
                   : type->kind == AVRO_FLOAT  ? sizeof(float)
                                               : type->kind != AVRO_NULL;
    if (zeros > *budget)
        return false;
    *budget -= zeros;
    memset(buffer_room(out, zeros), 0, zeros);
    out->size += zeros;
    return true;
}

bool avro_write_blank(struct buffer *out, const struct avro_type *type)
{
    size_t budget = MAX_BLANK_SIZE;
    return write_blank(out, type, &budget, 0);
}

void avro_write_uuid(struct buffer *out, struct slice bytes)
{
    for (size_t index = 0; index < bytes.size; index++) {
        if (index >= 4 && index <= 10 && index % 2 == 0)
            buffer_add_byte(out, '-');
        buffer_add_byte(out, "0123456789abcdef"[(unsigned char)bytes.data[index] >> 4]);
        buffer_add_byte(out, "0123456789abcdef"[bytes.data[index] & 15]);
    }
}
