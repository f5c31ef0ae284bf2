/* The <column> that gives a database column's values from Debezium's messages with no schema. */
#pragma once

#include "source/schema.h"

/* How the connector writes a decimal as a string. */
enum decimal_form {
    DECIMALS_BASE64,
    DECIMALS_DIGITS,
};

/* Its attributes but for the name; NULL if the column is best kept as sent. */
const char *types_describe(const struct schema_column *column, enum dialect dialect,
                           enum decimal_form decimals, struct arena *arena);
