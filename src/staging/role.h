/* The stagings that a finder and its workers run, derived from the project's; docs/scaling.md.
 * The role is written into the text, so a store's readers derive the same model. */
#pragma once

#include "staging/staging.h"

/* NULL on failure. It borrows nothing from `project`. */
struct staging *role_derive(const struct staging *project, enum role role, struct error *error);
/* For the plan, between arranging columns and linking tables: reshapes a staging for its role. */
bool role_apply(struct staging *staging, struct error *error);
