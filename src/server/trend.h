/* The last quarter of an hour's throughput and lag, over all stores, for the console's plots. */
#pragma once

#include "server/readers.h"
#include "server/stores.h"

struct trend *trend_new(void);
void trend_free(struct trend *trend);
/* Call it often, from one thread. It takes a sample when one is due. */
void trend_sample(struct trend *trend, const struct stores *stores, struct readers *readers);
void trend_write_json(struct trend *trend, struct buffer *out);
