/* A set of small numbers. Starts zeroed. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

enum {
    MAX_BITS = 1024
};

struct bits {
    unsigned char bytes[MAX_BITS / 8];
};

static inline void bits_add(struct bits *bits, size_t bit)
{
    bits->bytes[bit / 8] |= (unsigned char)(1U << bit % 8);
}

static inline void bits_remove(struct bits *bits, size_t bit)
{
    bits->bytes[bit / 8] &= (unsigned char)~(1U << bit % 8);
}

static inline bool bits_has(const struct bits *bits, size_t bit)
{
    return bits->bytes[bit / 8] >> bit % 8 & 1;
}

static inline void bits_add_all(struct bits *bits, const struct bits *more)
{
    for (size_t index = 0; index < sizeof bits->bytes; index++)
        bits->bytes[index] |= more->bytes[index];
}

static inline bool bits_meet(const struct bits *left, const struct bits *right)
{
    unsigned char shared = 0;
    for (size_t index = 0; index < sizeof left->bytes; index++)
        shared |= left->bytes[index] & right->bytes[index];
    return shared;
}

/* Borrows from `bits`. */
static inline struct slice bits_pack(const struct bits *bits)
{
    size_t size = sizeof bits->bytes;
    for (uint64_t word; size && (memcpy(&word, bits->bytes + size - 8, 8), word == 0);)
        size -= 8;
    while (size && !bits->bytes[size - 1])
        size--;
    return (struct slice){(const char *)bits->bytes, size};
}

static inline void bits_add_packed(struct bits *bits, struct slice packed)
{
    for (size_t index = 0; index < packed.size && index < sizeof bits->bytes; index++)
        bits->bytes[index] |= (unsigned char)packed.data[index];
}
