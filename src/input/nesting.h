/* Follows JSON's brackets and strings through text that is not all JSON. Starts zeroed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct nesting {
    int64_t depth;
    bool in_string, escaping;
};

static inline void nesting_step(struct nesting *nesting, char character)
{
    if (nesting->escaping)
        nesting->escaping = false;
    else if (character == '"')
        nesting->in_string = !nesting->in_string;
    else if (nesting->in_string)
        nesting->escaping = character == '\\';
    else
        nesting->depth +=
            (character == '{' || character == '[') - (character == '}' || character == ']');
}

static inline bool nesting_is_outside(const struct nesting *nesting)
{
    return nesting->depth <= 0 && !nesting->in_string;
}
