/* Keeps a running site and its rules file or hub in step, both ways, from a thread of its own. */
#pragma once

#include "rules/shelf.h"
#include "rules/site.h"

/* First catches up, which goes into `batch`. It takes over the shelf. NULL on failure. */
struct follower *follower_open(struct shelf shelf, struct site *site, struct batch *batch,
                               struct error *error);
void follower_close(struct follower *follower);
/* On the reading thread, between records. Cheap when there is no news. */
bool follower_exchange(struct follower *follower, struct batch *batch, struct error *error);
