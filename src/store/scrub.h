/* Takes the bytes of what has been deleted out of the store's files, where free pages and the log
 * would keep them. It writes the whole file anew. */
#pragma once

#include "store/db.h"

/* In the transaction that deletes. The request stands until it has been met. */
void scrub_request(struct db *db);
/* Outside a transaction. Fails, with `busy`, if a reader holds on to the old bytes. */
bool scrub_if_requested(struct db *db, struct error *error);
