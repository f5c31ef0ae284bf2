/* A row's key, from what a person typed. */
#pragma once

#include "store/store.h"

/* `words` are the key's values in the order of staging.xml: one each, or all in one with colons as
 * in an IID. Or each is COLUMN=VALUE. Fills `values` in the store's order, inside a read. */
bool typed_key_read(struct store *store, const struct source *source, const char *const *words,
                    size_t count, struct value *values, struct arena *arena, struct error *error);
