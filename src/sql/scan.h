/* Just enough of SQL's syntax to tell names and parameters from strings and comments. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

/* Takes a word, a quoted string or name, or one other character. Empty at the end. */
struct slice scan_token(const char **sql);
bool scan_is_word(struct slice token);
/* Of the tokens, so that layout and comments can change without every instance being synced. */
uint64_t scan_hash(const char *sql);
