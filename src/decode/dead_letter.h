/* Keeps a record that could not be applied, less any column that staging.xml says not to keep. */
#pragma once

#include "batch/batch.h"
#include "batch/record.h"
#include "registry/registry.h"

void dead_letter_add(struct batch *batch, const struct staging *staging, struct registry *registry,
                     const struct record *record, const char *reason, size_t max_parsed_bytes);
