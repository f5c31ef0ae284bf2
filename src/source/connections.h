/* The config file's connections, for commands that read a source database themselves. */
#pragma once

#include "base/error.h"
#include "source/odbc.h"
#include "staging/staging.h"

struct connection_setting {
    const char *name;
    const char *environment; /* NULL for all */
    const char *string;      /* ODBC's; or NULL, and then */
    const char *problem;
};

struct connection_settings {
    LIST(struct connection_setting) all;
};

/* The one that holds in that environment, or NULL. */
const struct connection_setting *connections_find(const struct connection_settings *settings,
                                                  const char *name, const char *environment);
/* Connected, or else NULL. With no `environment`, it is that of a new store. */
struct odbc *connections_open(const struct connection_settings *settings, const char *name,
                              const char *environment, struct error *error);
/* The connection of the first LU that has the source; for a reference, of the first LU. */
const char *connections_name_for(const struct staging *staging, const struct source *source);
