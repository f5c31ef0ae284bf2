/* `check --sample`: tries a staging on captured messages, with the input and the decoder that
 * `replay` uses, and with no store. */
#pragma once

#include "input/files.h"
#include "lint/finding.h"

/* Between lint_begin and lint_end, if the SQL compiles. Fails if a capture cannot be read. */
bool sample_check(struct findings *findings, const struct files_settings *files,
                  size_t max_message_bytes, struct error *error);
