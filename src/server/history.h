/* The last quarter of an hour's throughput and lag, over all stores, for the console's plots. */
#pragma once

#include "server/readers.h"
#include "server/stores.h"

struct history *history_new(void);
void history_free(struct history *history);
/* Call it often, from one thread. It takes a sample when one is due. */
void history_sample(struct history *history, const struct stores *stores, struct readers *readers);
void history_write_json(struct history *history, struct buffer *out);
