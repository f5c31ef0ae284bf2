/* Borrowed bytes. A NULL `data` means "none", which is not the same as empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

struct slice {
    const char *data;
    size_t size;
};

/* For the few functions in which a literal's length should fold into the code. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* The two arguments of a "%.*s". */
#define SLICE_ARGS(slice) (int)(slice).size, (slice).data

ALWAYS_INLINE struct slice slice_of(const char *text)
{
    struct slice slice = {text, text ? strlen(text) : 0};
    return slice;
}

static inline struct slice slice_from(struct slice whole, size_t start)
{
    struct slice rest = {whole.data + start, whole.size - start};
    return rest;
}

static inline uint32_t four_bytes(const char *at)
{
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* Names and keys are mostly so short that a call to memcmp would cost more than the comparing. */
ALWAYS_INLINE bool slice_starts_with(struct slice whole, struct slice start)
{
    size_t size = start.size;
    if (whole.size < size || size == 0)
        return size == 0;
    const char *left = whole.data;
    const char *right = start.data;
    if (size < 4)
        return left[0] == right[0] && left[size / 2] == right[size / 2] &&
               left[size - 1] == right[size - 1];
    if (four_bytes(left + size - 4) != four_bytes(right + size - 4) ||
        four_bytes(left) != four_bytes(right))
        return false;
    return size <= 8 || (size <= 12 ? four_bytes(left + 4) == four_bytes(right + 4)
                                    : memcmp(left, right, size) == 0);
}

ALWAYS_INLINE bool slice_equal(struct slice left, struct slice right)
{
    return left.size == right.size && slice_starts_with(left, right);
}

ALWAYS_INLINE bool slice_is(struct slice slice, const char *text)
{
    return slice_equal(slice, slice_of(text));
}

/* Ignores the case of ASCII letters, as SQLite does in names. */
static inline bool slice_equal_folded(struct slice left, struct slice right)
{
    return left.size == right.size &&
           (left.size == 0 || strncasecmp(left.data, right.data, left.size) == 0);
}

/* "true" or "false", in any case. False if it is neither. */
static inline bool slice_parse_boolean(struct slice text, bool *value)
{
    *value = slice_equal_folded(text, slice_of("true"));
    return *value || slice_equal_folded(text, slice_of("false"));
}

static inline struct slice slice_without_byte_order_mark(struct slice text)
{
    struct slice mark = slice_of("\xef\xbb\xbf");
    return slice_starts_with(text, mark) ? slice_from(text, mark.size) : text;
}

static inline int slice_compare(struct slice left, struct slice right)
{
    size_t shared = left.size < right.size ? left.size : right.size;
    int order = shared > 8 ? memcmp(left.data, right.data, shared) : 0;
    for (size_t index = 0; shared <= 8 && index < shared && !order; index++)
        order = (unsigned char)left.data[index] - (unsigned char)right.data[index];
    return order ? order : (left.size > right.size) - (left.size < right.size);
}
