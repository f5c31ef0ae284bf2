/* Compares the stored rows with the source database's. */
#pragma once

#include "source/connections.h"
#include "store/store.h"
#include "verify/report.h"

/* Within one read transaction. `environment` may be NULL, for the store's. */
bool verify_source(struct store *store, const struct connection_settings *connections,
                   const char *environment, struct verify_report *report, struct error *error);
