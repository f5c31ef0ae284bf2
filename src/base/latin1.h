/* Bytes as ISO-8859-1 characters, which is how several tools put them into JSON. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

void latin1_to_utf8(struct buffer *out, struct slice bytes);
/* These give none if some character is not one of the 256. */
struct slice latin1_from_utf8(struct arena *arena, struct slice text);
struct slice latin1_to_base64(struct arena *arena, struct slice text);
