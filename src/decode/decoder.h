/* Records to changes. Knows nothing of Kafka, files, clocks or SQLite. */
#pragma once

#include "batch/batch.h"
#include "batch/record.h"

/* The decoder adds to `catalog` as it meets new columns and tables. */
struct decoder *decoder_new(const struct staging *staging, struct catalog *catalog,
                            size_t max_message_bytes);
void decoder_free(struct decoder *decoder);

/* Decodes a record. NULL, or why some or all of it cannot be applied. The batch gets no more than
 * the additions to the catalog until decoder_accept. */
const char *decoder_read(struct decoder *decoder, const struct record *record, struct batch *batch);
/* Puts into the batch what could be applied of the record that was just read. */
void decoder_accept(struct decoder *decoder, const struct record *record, struct batch *batch);
