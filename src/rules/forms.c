#include "rules/forms.h"

#include <stddef.h>

#define BIT(name) PROPERTY_BIT(PROPERTY_##name)

const char *const property_names[] = {
    "name",      "rule",  "group",      "table", "topic",    "sender",  "operation",
    "column",    "to",    "expression", "value", "function", "order",   "active",
    "locations", "start", "site",       "at",    "date",     "comment", NULL};
const char *const entry_names[] = {"rule", "site", "started", "on", "off", "retired", NULL};
const char *const operation_names[] = {"skip", "call", "add", "remove", "modify", NULL};

enum {
    NOTES = BIT(DATE) | BIT(COMMENT),
    EVENT_NEEDS = BIT(RULE) | BIT(AT),
};

const struct form entry_forms[] = {
    [ENTRY_RULE] = {.mandatory = BIT(NAME) | BIT(TABLE) | BIT(OPERATION),
                    .optional = BIT(GROUP) | BIT(TOPIC) | BIT(SENDER) | BIT(ORDER) | BIT(ACTIVE) |
                                BIT(LOCATIONS) | BIT(START) | NOTES},
    [ENTRY_SITE] = {.mandatory = BIT(NAME), .optional = NOTES},
    [ENTRY_STARTED] = {.mandatory = EVENT_NEEDS, .optional = BIT(SITE) | NOTES},
    [ENTRY_ON] = {.mandatory = EVENT_NEEDS, .optional = BIT(SITE) | NOTES},
    [ENTRY_OFF] = {.mandatory = EVENT_NEEDS, .optional = BIT(SITE) | NOTES},
    [ENTRY_RETIRED] = {.mandatory = EVENT_NEEDS, .optional = BIT(SITE) | NOTES},
};

const struct form operation_forms[] = {
    [OPERATION_SKIP] = {.purpose = "passes over the table's messages"},
    [OPERATION_CALL] = {.mandatory = BIT(FUNCTION),
                        .purpose = "applies a function's rows in place of an insert or update"},
    [OPERATION_ADD] = {.mandatory = BIT(COLUMN) | BIT(VALUE),
                       .purpose = "gives a value to a column that the message lacks"},
    [OPERATION_REMOVE] = {.mandatory = BIT(COLUMN), .purpose = "takes a column out"},
    [OPERATION_MODIFY] = {.mandatory = BIT(COLUMN),
                          .one_of = BIT(TO) | BIT(EXPRESSION),
                          .purpose = "renames a column, or sets it by a SQL expression"},
};
