/* Times in what queries give. */
#pragma once

#include "base/buffer.h"

/* A JSON member such as "at":"2026-01-02T03:04:05.678Z", or null past the calendar's range. */
void moment_write_member(struct buffer *out, const char *name, int64_t time_ms);
