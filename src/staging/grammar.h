/* Which elements and attributes staging.xml may have, and where. */
#pragma once

#include "base/error.h"

#include <libxml/tree.h>

/* Parses `text` and checks its form. NULL on failure. */
xmlDoc *grammar_read(const char *path, const char *text, size_t size, struct error *error);

/* The index of `word` in a NULL-ended list; or -1, with the word that is `nearest`. */
int grammar_find_word(const char *const *words, const char *word, const char **nearest);
