/* Avro shown as JSON, as kcat and kafka-avro-console-consumer print it. A union's value is wrapped,
 * as in {"long":5}, and each byte is an ISO-8859-1 character. */
#pragma once

#include "decode/avro_schema.h"

static inline bool avro_json_may_be_union(const struct json *json)
{
    return json->kind == JSON_OBJECT && json->span > 1 && json->span == 1 + json[1].span;
}

/* Java gives a named type's full name, and kcat only its last part. */
static inline bool avro_names_type(struct slice given, struct slice full)
{
    return slice_equal(given, full) ||
           (full.size > given.size && full.data[full.size - given.size - 1] == '.' &&
            slice_equal(given, slice_from(full, full.size - given.size)));
}

/* For when the schema is not known: the message as plain JSON, if it has such unions; else itself.
 */
const struct json *avro_json_without_unions(const struct json *message, struct arena *arena);
