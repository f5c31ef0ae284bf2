/* The current instance's streamed tables, and the references, as read-only virtual tables. They
 * read the store in place, and look rows up by link or by key when a query gives one. */
#pragma once

#include "sql/sandbox.h"

void streamed_create_all(struct sandbox *sandbox);
/* After the connection is closed. */
void streamed_free_all(struct sandbox *sandbox);
void streamed_finish_all(struct sandbox *sandbox);
/* Whether the tables' columns are still as the store has them. */
bool streamed_are_current(const struct sandbox *sandbox);

/* Adds a column that is always NULL, if the table has had no row to show its real ones. */
bool streamed_presume_column(struct streamed *streamed, const char *name);
void streamed_take_back_column(struct streamed *streamed);
