#pragma once

#include "input/input.h"

#include <stdatomic.h>

/* An input with no records, which ends once the flag is set. */
struct input *nothing_open(const atomic_bool *ends);
