#pragma once

#include "input/input.h"

/* An input that is at its end, for a writer that has only syncs to run. */
struct input *nothing_open(void);
