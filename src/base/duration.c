#include "base/duration.h"

#include "base/number.h"
#include <stdio.h>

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

struct duration_text duration_format(int64_t ms)
{
    static const struct {
        char letter;
        int64_t seconds;
    } sizes[] = {{'d', 86400}, {'h', 3600}, {'m', 60}, {'s', 1}};
    int64_t seconds = ms > 0 ? ms / 1000 : 0;
    size_t unit = 0;
    while (sizes[unit].seconds > 1 && seconds < 2 * sizes[unit].seconds)
        unit++;
    struct duration_text duration;
    snprintf(duration.text, sizeof duration.text, "%lld%c",
             (long long)(seconds / sizes[unit].seconds), sizes[unit].letter);
    return duration;
}
