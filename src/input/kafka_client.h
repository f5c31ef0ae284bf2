/* A librdkafka consumer, set up as iidfinder needs it. */
#pragma once

#include "input/kafka.h"

#include <librdkafka/rdkafka.h>

/* NULL on failure. */
rd_kafka_t *kafka_client_new(const struct kafka_settings *settings, struct error *error);
