#pragma once

#include "base/arena.h"
#include "base/buffer.h"

/* Appends a whole file. NULL, or why it could not. */
const char *file_read(const char *path, size_t most_bytes, struct buffer *out);
/* `path` as it is meant when the file `beside` names it: a relative one starts at that folder. */
const char *file_beside(const char *beside, const char *path, struct arena *arena);
