#include "argument.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stddef.h>

int64_t argument_number(const char *text, int64_t minimum)
{
    char *end = NULL;
    errno = 0;
    int64_t number = strtoimax(text, &end, 10);
    if (errno || end == text || *end || number < minimum)
        errx(2, "'%s' is not a whole number of at least %" PRId64, text, minimum);
    return number;
}
