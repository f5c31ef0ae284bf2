/* Avro out, for the few times that a message has to be rebuilt. */
#pragma once

#include "base/buffer.h"
#include "decode/avro_schema.h"

/* Appends the datum that `json` shows, as avro_json.h describes. False if it is not of that type.
 */
bool avro_write_shown(struct buffer *out, const struct avro_type *type, const struct json *json,
                      struct arena *arena);
/* Appends null, zero or nothing, as the type allows. False if even that is large. */
bool avro_write_blank(struct buffer *out, const struct avro_type *type);
/* Appends the usual text of 16 bytes. */
void avro_write_uuid(struct buffer *out, struct slice bytes);
