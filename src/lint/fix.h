/* `check --fix`: makes the mechanical fixes in a staging file. */
#pragma once

#include "lint/finding.h"

/* Changes `text`, which is the file's, and then the file, whole or not at all. Logs each fix, and
 * each that it leaves because of its side effect. */
bool fix_apply(const char *path, struct buffer *text, const struct config *config,
               bool allows_side_effects, struct error *error);
