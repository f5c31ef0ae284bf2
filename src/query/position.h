/* A source position as its source writes it, such as "lsn 24001792 (0/16E3D00)". */
#pragma once

#include "batch/stamp.h"

/* The stamp must have a position. The text needs no escaping in JSON. */
void position_write(struct buffer *out, const struct stamp *stamp);
