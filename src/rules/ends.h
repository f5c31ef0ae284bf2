/* The present end of the topics that a rule is about, for a change that is to hold from now on. */
#pragma once

#include "input/kafka.h"
#include "rules/book.h"

/* As marks. Those are the topics named for its table, and any in the settings. NULL on failure.
 * `found` says whether there is any such topic. */
const char *ends_find(const struct kafka_settings *settings, const struct entry *rule, bool *found,
                      struct arena *arena, struct error *error);
