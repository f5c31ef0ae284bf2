/* Capture files as an input, each read on from where the store left it. */
#pragma once

#include "input/folders.h"
#include "input/input.h"
#include "input/until.h"

struct files_settings {
    const struct capture_paths *paths; /* outlive the input */
    const char *topic;                 /* of messages that name none, or NULL */
    size_t max_parsed_bytes;           /* a longer line goes on unread, to become a dead letter */
    struct until until;
    struct registry *registry;
};

struct input *files_open(const struct files_settings *settings, struct offsets *offsets);
