#include "decode/avro_json.h"

#include "base/latin1.h"
#include "decode/object.h"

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
        return member[1].kind == JSON_OBJECT &&
               (avro_names_type(slice_of("Value"), member[1].name) ||
                avro_names_type(slice_of("columns"), member[1].name));
    return wraps_unnamed_type(member) && !slice_is(member->name, "data") &&
           !slice_is(member->name, "old");
}

/* Appends the members of `container` to those of its copy. */
static void copy_unwrapped(struct json *copy, const struct json *container, struct arena *arena)
{
    JSON_EACH (member, container) {
        bool is_union = avro_json_may_be_union(member) &&
                        (member[1].kind == JSON_OBJECT || wraps_unnamed_type(member));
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
        if (avro_json_may_be_union(member) && is_sure_to_be_a_union(member)) {
            struct json *copy = object_new(arena, message->span);
            copy_unwrapped(copy, message, arena);
            return copy;
        }
    }
    return message;
}
