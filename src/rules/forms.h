/* The fixed definitions: which properties each operation, and each other kind of entry, must have
 * and may have. Any other is unused, and refused. */
#pragma once

#include <stdint.h>

enum property {
    PROPERTY_NAME,
    PROPERTY_RULE,
    PROPERTY_GROUP,
    PROPERTY_TABLE,
    PROPERTY_TOPIC,
    PROPERTY_SENDER,
    PROPERTY_OPERATION,
    PROPERTY_COLUMN,
    PROPERTY_TO,
    PROPERTY_EXPRESSION,
    PROPERTY_VALUE,
    PROPERTY_FUNCTION,
    PROPERTY_ORDER,
    PROPERTY_ACTIVE,
    PROPERTY_LOCATIONS,
    PROPERTY_START,
    PROPERTY_SITE,
    PROPERTY_AT,
    PROPERTY_DATE,
    PROPERTY_COMMENT,
    PROPERTIES,
};

enum entry_kind {
    ENTRY_RULE,
    ENTRY_SITE,
    /* The rest are events in the life of a rule. */
    ENTRY_STARTED,
    ENTRY_ON,
    ENTRY_OFF,
    ENTRY_RETIRED,
    ENTRY_KINDS,
};

enum operation {
    OPERATION_SKIP,
    OPERATION_CALL,
    OPERATION_ADD,
    OPERATION_REMOVE,
    OPERATION_MODIFY,
    OPERATIONS,
};

/* In the order of their enums, and ending in NULL. */
extern const char *const property_names[], *const entry_names[], *const operation_names[];

/* Sets of properties, a bit for each. */
struct form {
    uint32_t mandatory;
    uint32_t one_of; /* none, or two of which exactly one is needed */
    uint32_t optional;
    const char *purpose;
};

#define PROPERTY_BIT(property) (1U << (property))

/* A rule's own is what all operations share. */
extern const struct form entry_forms[ENTRY_KINDS];
extern const struct form operation_forms[OPERATIONS];

static inline uint32_t form_allowed(const struct form *form)
{
    return form->mandatory | form->one_of | form->optional;
}
