/* The capture files that some paths name, with each folder standing for the files in it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Starts zeroed. */
struct capture_paths {
    struct arena arena;
    LIST(const char *) all;
    int64_t bytes;
    bool has_stream; /* whose size is not known */
};

/* Fails if a file cannot be read, so that nothing need be started. "-" is standard input. */
bool capture_paths_add(struct capture_paths *paths, const char *path, struct error *error);
void capture_paths_free(struct capture_paths *paths);
