/* The current instance's local tables: copied into the sandbox when first needed, and written back
 * to the store, as far as they differ, only when the sync succeeds. */
#pragma once

#include "sql/sandbox.h"

void locals_create_tables(struct sandbox *sandbox);

/* The sandbox must have a store. */
struct locals *locals_open(struct sandbox *sandbox);
void locals_close(struct locals *locals);

/* These take signals, and pass over those that are not local tables. On false, see the sandbox. */
bool locals_load(struct locals *locals, const struct bits *tables);
/* Adds to `changed` those of the `written` tables whose rows are not as when last looked at. */
bool locals_find_changes(struct locals *locals, const struct bits *written, struct bits *changed);
void locals_save(struct locals *locals);
/* Empties the copies, for the next instance or to undo a sync. */
void locals_clear(struct locals *locals);
/* Deletes the current instance's rows from the store. */
void locals_erase(struct locals *locals);
/* Writes what is pending, and lets go of the store's cursors. */
void locals_finish(struct locals *locals);
