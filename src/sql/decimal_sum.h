/* decimal_sum(x): a sum with no rounding. Each value counts as the digits that it shows, so 0.1 and
 * 0.2 make 0.3. The result is a number, or text if no number holds it; NULL if there is no value.
 */
#pragma once

#include <sqlite3.h>

int decimal_sum_register(sqlite3 *handle);
