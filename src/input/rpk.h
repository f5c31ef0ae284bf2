/* The objects that `rpk topic consume` writes. */
#pragma once

#include "input/kcat.h"

/* False, leaving `record` alone, if `object` is something else. */
bool rpk_read(struct kcat_reader *reader, const struct json *object, struct offsets *offsets,
              struct record *record);
