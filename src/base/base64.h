#pragma once

#include "base/arena.h"
#include "base/buffer.h"

void base64_encode(struct buffer *out, struct slice bytes);
/* None if `text` is not base64. */
struct slice base64_decode(struct arena *arena, struct slice text);
