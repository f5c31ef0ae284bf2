/* Avro shown as JSON, as kcat and kafka-avro-console-consumer print it. A union's value is wrapped,
 * as in {"long":5}, and each byte is an ISO-8859-1 character. */
#pragma once

#include "decode/avro_schema.h"

/* Appends the datum that `json` shows. False if it is not of that type. */
bool avro_json_encode(struct buffer *out, const struct avro_type *type, const struct json *json,
                      struct arena *arena);
/* For when the schema is not known: the message as plain JSON, if it has such unions; else itself.
 */
const struct json *avro_json_without_unions(const struct json *message, struct arena *arena);
