/* Records to changes. Knows nothing of Kafka, files, clocks or SQLite. */
#pragma once

#include "base/result.h"
#include "batch/batch.h"
#include "batch/record.h"
#include "decode/event.h"
#include "decode/image.h"

struct registry;

/* Runs a topic's switch function, which is SQL and so not the decoder's to run. */
struct switcher {
    /* NULL, or why it could not. `name` gets a table's name, or "" for none. */
    const char *(*choose)(struct switcher *switcher, const struct topic_switch *topic_switch,
                          const struct record *record, const struct event *event,
                          const struct row_types *types, const char **name);
};

/* Patch-level rules: they change what a message says before anything is made of it. The first two
 * return NULL, or why they could not. What they make lasts until the next message. */
struct adapter {
    /* Sets `passed_over` if nothing of the message is to be applied. */
    const char *(*adapt)(struct adapter *adapter, const struct record *record, struct event *event,
                         const struct row_types **types, const char **passed_over);
    /* For a key of that message. `bare` is the key if it is a single value, and else NULL. */
    const char *(*adapt_key)(struct adapter *adapter, const struct source *source,
                             const struct json *bare, struct image *key);
    /* That message has gone into the batch. */
    void (*accept)(struct adapter *adapter, const struct record *record);
};

/* The decoder adds to `catalog` as it meets new columns and tables. */
struct decoder *decoder_new(const struct staging *staging, struct catalog *catalog,
                            size_t max_message_bytes, struct switcher *switcher);
/* Gives it the schemas of Avro messages. Call it before decoder_read. */
void decoder_use_registry(struct decoder *decoder, struct registry *registry);
void decoder_free(struct decoder *decoder);
/* Between records. NULL for none. */
void decoder_set_adapter(struct decoder *decoder, struct adapter *adapter);

/* Decodes a record. NULL, or why some or all of it cannot be applied. The batch gets no more than
 * the additions to the catalog until decoder_accept. */
const char *decoder_read(struct decoder *decoder, const struct record *record, struct batch *batch);
/* Whether that problem may pass, so that the record should be read again later. */
bool decoder_may_retry(const struct decoder *decoder);
/* Puts into the batch what could be applied of the record that was just read. */
void decoder_accept(struct decoder *decoder, const struct record *record, struct batch *batch);

/* Adds a row that was read from the source database after that commit. NULL, or why it cannot. */
const char *decoder_load_row(struct decoder *decoder, const struct source *source,
                             const struct result *rows, size_t row, int64_t read_after,
                             struct batch *batch);
