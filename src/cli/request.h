/* Has instances synced: by the running writer if there is one, and else by becoming it. */
#pragma once

#include "cli/settings.h"

/* A command that calls request_sync takes these. */
extern const struct option_set sync_mode_options;

/* With no IIDs, all. Fails if one does not exist, or its sync does. */
bool request_sync(const struct settings *settings, const char *lu, char *const *iids, size_t count,
                  struct error *error);
