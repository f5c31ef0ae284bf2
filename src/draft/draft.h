/* Writes a staging.xml for a source database. */
#pragma once

#include "draft/types.h"

struct draft_settings {
    const char *root;
    const char *connection;
    enum decimal_form decimals;
};

/* The text passes `check` with no finding. `tables` gets how many it has. */
bool draft_write(struct odbc *odbc, const struct draft_settings *settings, struct buffer *text,
                 size_t *tables, struct error *error);
