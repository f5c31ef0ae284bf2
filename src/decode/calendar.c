#include "decode/calendar.h"

#include "base/buffer.h"

#include <ctype.h>
#include <time.h>

enum {
    SECONDS_PER_DAY = 86400,
    DAYS_FROM_YEAR_0_MARCH_TO_1970 = 719468,
    NANOSECONDS_PER_SECOND = 1000000000,
};

/* How Debezium writes PostgreSQL's infinite timestamps, in any unit. */
static const int64_t positive_infinity = 9223372036825200000;
static const int64_t negative_infinity = -9223372036832400000;

/* Takes `count` digits and the separator after them; -1 if they are not there. */
static int64_t take_field(struct slice *text, int count)
{
    int64_t value = 0;
    while (count--) {
        int character = (int)take_byte(text);
        if (!isdigit(character))
            return -1;
        value = value * 10 + character - '0';
    }
    take_byte(text);
    return value;
}

bool calendar_parse_ms(struct slice text, int64_t *time_ms)
{
    int64_t fields[6];
    for (size_t index = 0; index < COUNT_OF(fields); index++)
        if ((fields[index] = take_field(&text, index == 0 ? 4 : 2)) < 0)
            return false;
    /* timegm takes a lock and costs more than the rest of a message. Years here start in March. */
    int64_t year = fields[0] - (fields[1] <= 2);
    int64_t day_of_year = (153 * ((fields[1] + 9) % 12) + 2) / 5 + fields[2] - 1;
    int64_t days = year * 365 + year / 4 - year / 100 + year / 400 + day_of_year -
                   DAYS_FROM_YEAR_0_MARCH_TO_1970;
    *time_ms = (days * SECONDS_PER_DAY + fields[3] * 3600 + fields[4] * 60 + fields[5]) * 1000;
    for (int64_t weight = 100; weight && text.size && isdigit((unsigned char)*text.data);
         weight /= 10)
        *time_ms += weight * (take_byte(&text) - '0');
    return true;
}

/* At least `width` digits, then `separator` if there is one. */
static char *write_field(char *at, int64_t value, int width, char separator)
{
    int digits = 1;
    for (int64_t rest = value; rest >= 10; rest /= 10)
        digits++;
    width = digits > width ? digits : width;
    for (int index = width; index-- > 0; value /= 10)
        at[index] = (char)('0' + value % 10);
    at[width] = separator;
    return at + width + (separator != 0);
}

/* MySQL's times can be negative, or longer than a day. */
static char *write_time(char *at, int64_t seconds, int64_t nanoseconds)
{
    at = write_field(at, seconds / 3600, 2, ':');
    at = write_field(at, seconds / 60 % 60, 2, ':');
    at = write_field(at, seconds % 60, 2, nanoseconds ? '.' : 0);
    if (nanoseconds)
        for (at = write_field(at, nanoseconds, 9, 0); at[-1] == '0';)
            at--;
    return at;
}

struct slice calendar_format(int64_t count, const struct type *type, struct arena *arena)
{
    if (count >= positive_infinity || count <= negative_infinity)
        return slice_of(count > 0 ? "infinity" : "-infinity");
    char *text = arena_bytes(arena, 64);
    char *at = text;
    if (type->kind == TYPE_TIME && count < 0) {
        *at++ = '-';
        count = -count;
    }
    time_t seconds;
    int64_t nanoseconds = 0;
    if (type->kind != TYPE_DATE) {
        int64_t units = type->units_per_second;
        seconds = count / units - (count % units < 0);
        nanoseconds = (count % units + units) % units * (NANOSECONDS_PER_SECOND / units);
    } else if (__builtin_mul_overflow(count, SECONDS_PER_DAY, &seconds)) {
        return (struct slice){0};
    }
    if (type->kind != TYPE_TIME) {
        struct tm date;
        if (!gmtime_r(&seconds, &date))
            return (struct slice){0};
        int64_t year = (int64_t)date.tm_year + 1900;
        if (year < 0)
            *at++ = '-';
        at = write_field(at, llabs(year), 4, '-');
        at = write_field(at, date.tm_mon + 1, 2, '-');
        at = write_field(at, date.tm_mday, 2, type->kind == TYPE_DATE ? 0 : 'T');
        seconds = (seconds % SECONDS_PER_DAY + SECONDS_PER_DAY) % SECONDS_PER_DAY;
    }
    if (type->kind != TYPE_DATE)
        at = write_time(at, seconds, nanoseconds);
    return (struct slice){text, (size_t)(at - text)};
}
