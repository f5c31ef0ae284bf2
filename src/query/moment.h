/* Times in what queries give, as in 2026-01-02T03:04:05.678Z. */
#pragma once

#include "base/buffer.h"

void moment_write(struct buffer *out, int64_t time_ms);
/* As a member of a JSON object. */
void moment_write_member(struct buffer *out, const char *name, int64_t time_ms);
