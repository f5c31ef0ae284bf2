/* What `run` and `replay` share: everything but the input. */
#pragma once

#include "cli/settings.h"

typedef struct input *input_opener(const void *input_settings, struct engine *engine,
                                   struct error *error);

/* Ends with the closing summary. With `must_finish`, being stopped before the end is a failure. */
void ingest(const struct settings *settings, input_opener *open_input, const void *input_settings,
            bool must_finish, struct error *error);
