/* A SQLite loadable extension: luhn_valid(number) tests the check digit of a card number or an
 * IMEI. Spaces and hyphens are ignored, and NULL gives NULL. */
#include <sqlite3ext.h>
#include <stdbool.h>
#include <stddef.h>

SQLITE_EXTENSION_INIT1

static bool passes_luhn(const unsigned char *text, int size)
{
    int sum = 0;
    int digits = 0;
    while (size-- > 0) {
        if (text[size] == ' ' || text[size] == '-')
            continue;
        if (text[size] < '0' || text[size] > '9')
            return false;
        int value = (text[size] - '0') * (digits++ % 2 ? 2 : 1);
        sum = (sum + value / 10 + value % 10) % 10;
    }
    return digits > 1 && sum == 0;
}

static void luhn_valid(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    const unsigned char *text = sqlite3_value_text(values[0]);
    if (text)
        sqlite3_result_int(context, passes_luhn(text, sqlite3_value_bytes(values[0])));
}

/* SQLite makes this name from the file's, libluhn.so. */
int sqlite3_luhn_init(sqlite3 *handle, char **problem, const sqlite3_api_routines *routines)
{
    (void)problem;
    SQLITE_EXTENSION_INIT2(routines);
    return sqlite3_create_function(handle, "luhn_valid", 1,
                                   SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL,
                                   luhn_valid, NULL, NULL);
}
