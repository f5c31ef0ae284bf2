/* Dates and times to and from ISO 8601 text. */
#pragma once

#include "base/arena.h"
#include "staging/staging.h"

/* Reads "YYYY-MM-DD hh:mm:ss[.fff]" with any separators, as UTC. */
bool calendar_parse_ms(struct slice text, int64_t *time_ms);
/* Writes a count of days or units as a date, time or timestamp; none if it is out of range. */
struct slice calendar_format(int64_t count, const struct type *type, struct arena *arena);
