#include "base/spelling.h"

#include <ctype.h>
#include <string.h>

enum {
    COMPARED_BYTES = 64
};

static size_t smaller(size_t left, size_t right)
{
    return left < right ? left : right;
}

static size_t edit_distance(const char *typed, const char *name)
{
    size_t length = strnlen(name, COMPARED_BYTES);
    size_t costs[COMPARED_BYTES + 1];
    for (size_t column = 0; column <= COMPARED_BYTES; column++)
        costs[column] = column;
    for (size_t row = 0; row < COMPARED_BYTES && typed[row]; row++) {
        size_t diagonal = costs[0]++;
        for (size_t column = 0; column < length; column++) {
            size_t replaced = diagonal + (tolower((unsigned char)typed[row]) !=
                                          tolower((unsigned char)name[column]));
            diagonal = costs[column + 1];
            costs[column + 1] = smaller(replaced, smaller(diagonal, costs[column]) + 1);
        }
    }
    return costs[length];
}

void spelling_offer(struct spelling *spelling, const char *name)
{
    size_t distance = edit_distance(spelling->typed, name);
    if (!spelling->nearest || distance < spelling->distance) {
        spelling->nearest = name;
        spelling->distance = distance;
    }
}
