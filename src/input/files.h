/* Capture files as an input: on each line a bare message value, or what `kcat -J` writes. */
#pragma once

#include "input/input.h"

struct files_settings {
    char *const *paths;
    size_t path_count;
    const char *topic;       /* of bare lines, or NULL */
    size_t max_parsed_bytes; /* a longer line goes on unread, to become a dead letter */
};

/* Fails if a file cannot be read, so that nothing need be started. */
bool files_check(const struct files_settings *settings, struct error *error);
struct input *files_open(const struct files_settings *settings, struct offsets *offsets);
