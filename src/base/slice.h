/* Borrowed bytes. A NULL `data` means "none", which is not the same as empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

struct slice {
    const char *data;
    size_t size;
};

/* The two arguments of a "%.*s". */
#define SLICE_ARGS(slice) (int)(slice).size, (slice).data

static inline struct slice slice_of(const char *text)
{
    struct slice slice = {text, text ? strlen(text) : 0};
    return slice;
}

static inline struct slice slice_from(struct slice whole, size_t start)
{
    struct slice rest = {whole.data + start, whole.size - start};
    return rest;
}

static inline bool slice_starts_with(struct slice whole, struct slice start)
{
    return whole.size >= start.size &&
           (start.size == 0 || memcmp(whole.data, start.data, start.size) == 0);
}

static inline bool slice_equal(struct slice left, struct slice right)
{
    return left.size == right.size && slice_starts_with(left, right);
}

static inline bool slice_is(struct slice slice, const char *text)
{
    return slice_equal(slice, slice_of(text));
}

/* Ignores the case of ASCII letters, as SQLite does in names. */
static inline bool slice_equal_folded(struct slice left, struct slice right)
{
    return left.size == right.size &&
           (left.size == 0 || strncasecmp(left.data, right.data, left.size) == 0);
}

static inline int slice_compare(struct slice left, struct slice right)
{
    size_t shared = left.size < right.size ? left.size : right.size;
    int order = shared ? memcmp(left.data, right.data, shared) : 0;
    return order ? order : (left.size > right.size) - (left.size < right.size);
}
