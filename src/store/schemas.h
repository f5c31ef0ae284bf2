/* The store's copies of the registry's schemas, with which it can decode while that is away. */
#pragma once

#include "registry/registry.h"
#include "store/store.h"

/* For the writer. */
void schemas_load(struct db *db, struct registry *registry);
/* Has the batch commit the schemas that have come since the last one. */
void schemas_add_to_batch(struct registry *registry, struct batch *batch);
