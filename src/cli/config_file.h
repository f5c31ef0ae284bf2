/* The config file's syntax: INI, with ${NAME} for a value from the environment. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Its text lasts as long as the arena. */
struct config_entry {
    const char *path;
    const char *place; /* "FILE:LINE" */
    const char *section, *name, *value;
};

typedef bool config_handler(void *context, const struct config_entry *entry, struct error *error);

bool config_read(const char *path, struct arena *arena, config_handler *handler, void *context,
                 struct error *error);
/* The entry's value with each ${NAME} replaced, and $${ as a plain ${. NULL on failure. */
const char *config_expand(const struct config_entry *entry, struct arena *arena,
                          struct error *error);
