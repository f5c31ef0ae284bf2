/* Stores keep these hashes, so they are part of the store format. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

uint64_t hash_bytes(struct slice bytes);
struct wide_hash {
    uint64_t words[2];
};

/* For where a hash stands in for the thing itself, so that two must never meet by chance. */
struct wide_hash hash_wide(struct slice bytes);

/* The hash of a sequence, from that of its start and that of its next member. */
uint64_t hash_chain(uint64_t start, uint64_t next);
