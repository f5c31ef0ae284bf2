/* One message, as it was sent and as the rules leave it. Nothing is applied. */
#pragma once

#include "batch/record.h"
#include "registry/registry.h"
#include "store/store.h"

/* Writes a JSON object: the origin, the message's rows, the rules that touch it, and their work. */
bool preview_write(struct store *store, struct registry *registry, const struct record *record,
                   struct buffer *out, struct error *error);
