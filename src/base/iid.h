/* An IID is the canonical text of its columns. Several are joined by ":", with "\" to escape. */
#pragma once

#include "base/arena.h"
#include "base/value.h"

/* The values must be canonical and not NULL. */
void iid_write(struct buffer *out, const struct value *values, size_t count);
/* Gives canonical values. False if the IID has another number of parts. */
bool iid_split(struct slice iid, struct value *values, size_t count, struct arena *arena);
/* Replaces `key` by the IID as a key of one text column. */
struct slice iid_as_key(struct buffer *key, struct slice iid);
