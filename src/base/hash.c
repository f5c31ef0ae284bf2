#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(struct slice bytes)
{
    return XXH3_64bits(bytes.data ? bytes.data : "", bytes.size);
}

struct wide_hash hash_wide(struct slice bytes)
{
    XXH128_hash_t hash = XXH3_128bits(bytes.data ? bytes.data : "", bytes.size);
    return (struct wide_hash){{hash.low64, hash.high64}};
}

uint64_t hash_chain(uint64_t start, uint64_t next)
{
    const uint64_t odd_multiplier = 0x9e3779b97f4a7c15U;
    return ((start << 23 | start >> 41) + 1) * odd_multiplier ^ next;
}
