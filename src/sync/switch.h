/* Runs switch functions for the decoder, on the reading thread, in a sandbox with no tables. */
#pragma once

#include "decode/decoder.h"

/* NULL on failure. */
struct switcher *switch_open(const struct staging *staging, const char *environment,
                             struct error *error);
void switch_close(struct switcher *switcher);
