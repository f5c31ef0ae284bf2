/* Damage that SQLite would pass over, or take for an empty database. */
#pragma once

#include "store/db.h"

/* Looks only at the sizes of the files. Call it before the first read, which would remove a log
 * that has lost its database. */
bool damage_check_sizes(struct db *db, struct error *error);

/* Reads every page. False also if they cannot be read. */
bool damage_pages_are_sound(struct db *db);
