/* Reads one topic to its present end, for those that hold state rather than changes. */
#pragma once

#include "input/kafka.h"

/* False stops the scan. */
typedef bool record_visitor(void *context, const struct record *record, struct error *error);

/* Goes from the earliest offset. A topic that does not exist is empty. */
bool kafka_scan(const struct kafka_settings *settings, const char *topic, record_visitor *visit,
                void *context, struct error *error);
