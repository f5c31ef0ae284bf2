#include "base/duration.h"

#include "base/number.h"

bool duration_parse(const char *text, int64_t *milliseconds)
{
    static const struct {
        const char *name;
        int64_t milliseconds;
    } units[] = {{"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}, {"d", 86400000}};
    const int64_t longest = INT64_MAX / 4; /* so that adding it to a time cannot overflow */
    struct slice digits = {text, strspn(text, "0123456789")};
    const char *unit = text + digits.size + strspn(text + digits.size, " ");
    for (size_t index = 0; index < COUNT_OF(units); index++)
        if (strcmp(unit, units[index].name) == 0)
            return number_parse_integer(digits, milliseconds) &&
                   !__builtin_mul_overflow(*milliseconds, units[index].milliseconds,
                                           milliseconds) &&
                   *milliseconds <= longest;
    return false;
}
