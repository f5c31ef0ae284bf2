/* Instances as JSON. Reading one costs a seek for each of its parent rows, and scans nothing. */
#pragma once

#include "store/store.h"

#include <stdio.h>

struct instances *instances_open(struct store *store);
void instances_close(struct instances *instances);

/* Inside a read transaction. False, with STATUS_NO_INSTANCE, if there is none. */
bool instances_expect(struct store *store, const struct lu *lu, const char *iid,
                      struct error *error);

/* Appends one instance as a nested document. */
bool instances_get(struct instances *instances, const char *lu, const char *iid, struct buffer *out,
                   struct error *error);
/* Writes a line for each row of each instance. */
bool instances_dump(struct instances *instances, FILE *file, struct error *error);
/* Writes a line for each table of each instance that a commit after `since` affected. */
bool instances_list_affected(struct store *store, int64_t since, FILE *file, struct error *error);
