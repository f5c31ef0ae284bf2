/* Works out from the stored rows alone which instances hold each, with plain joins and none of the
 * finder's code, and compares that with what the finder has kept. The joins' results go to SQLite's
 * temporary files, so memory stays bounded. */
#pragma once

#include "store/store.h"
#include "verify/report.h"

/* SQLite's own check. False if the file is too damaged for the others to mean anything. */
bool verify_file(struct store *store, struct verify_report *report);
/* Within one read transaction. */
void verify_membership(struct store *store, struct verify_report *report);
