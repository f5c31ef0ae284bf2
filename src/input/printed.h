/* Lines with fields before the value, as `kcat -K` and kafka-console-consumer print them:
 *
 *     [CreateTime:T] [Partition:P] [Offset:O] [Delivery:D] [Epoch:E] [HEADERS] [KEY] VALUE */
#pragma once

#include "batch/record.h"

/* Starts zeroed, and ends with free(headers.items). */
struct printed {
    int64_t time_ms, partition, offset; /* -1 if the line has none */
    struct slice key, value;
    LIST(struct header) headers;
    bool is_doubtful; /* only commas or spaces follow the key, as they might a whole message */
};

/* False if the line is not of this form. The fields borrow from the line. */
bool printed_read(struct printed *printed, struct slice line);
/* Whether the text is how those tools print a null. */
bool printed_is_null(struct slice text);
