/* For commands that can serve HTTP. */
#pragma once

#include "cli/settings.h"
#include "server/server.h"

/* --listen and its companions. They fill a `struct server_settings`. */
extern const struct option_set listen_options;

/* NULL on failure, and also if the command takes no --listen or was given none. */
struct server *serve_if_asked(const struct settings *settings, struct stores stores,
                              struct error *error);
