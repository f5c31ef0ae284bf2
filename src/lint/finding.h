/* What `check` finds. The rules' names are part of the interface: waivers and CI refer to them. */
#pragma once

#include "staging/staging.h"

enum severity {
    SEVERITY_ERROR,
    SEVERITY_WARNING,
    SEVERITY_HEADS_UP,
    SEVERITIES,
};

extern const char *const severity_names[SEVERITIES];

enum lint_rule {
    LINT_INVALID_STAGING,
    LINT_INVALID_SQL,
    LINT_ROOT_TABLE,
    LINT_STORED,
    LINT_KAFKA_DETAILS,
    LINT_SOURCE_AVAILABLE,
    LINT_SOURCE_DECISION,
    LINT_FIRST_LEVEL,
    LINT_SHORT_TIMER,
    LINT_SOURCE_EXTRACTION,
    LINT_ENRICHMENT_AFFECTED,
    LINT_WAIVER,
    LINT_WORKERS,
    /* From here on they need a sample. */
    LINT_SAMPLE_SOURCE,
    LINT_SAMPLE_COLUMN,
    LINT_SAMPLE_DEAD_LETTER,
    LINT_SAMPLE_KEY,
    LINT_SAMPLE_LINK,
    LINT_SAMPLE_TRUNCATE,
    LINT_SAMPLE_FIRST_LEVEL,
    LINT_RULES,
};

extern const struct lint_rule_text {
    const char *name, *summary;
} lint_rules[LINT_RULES];

struct attribute_edit {
    const char *name;
    const char *value; /* NULL removes it */
};

#define LINT_CHANGES_LAYOUT                                                                        \
    "rows are stored in another order, which an existing store does not have"

struct finding {
    enum lint_rule rule;
    enum severity severity;
    const char *path;
    long line;           /* 0 for the whole file */
    const void *element; /* that it is about, in the staging's document; or NULL */
    const char *message, *why, *fix;
    struct attribute_edit edits[2]; /* to the element, if the fix is mechanical */
    const char *side_effect;        /* of those, on a store or on what runs; or NULL */
    const char *waiver;             /* its reason; or NULL */
    const char *error;              /* the text that it was made from; or NULL */
    size_t order;
};

/* Starts zeroed. */
struct findings {
    struct arena arena;
    const struct staging *staging; /* NULL if it did not parse */
    LIST(struct finding) all;
    LIST(const void *) lu_elements, table_elements, reference_elements; /* in the model's order */
    bool compiles, sampled, for_workers;
    int64_t sampled_messages;
};

/* At the element's line. The caller fills in the rest, before it adds another. */
PRINTF_LIKE(5)
struct finding *findings_add(struct findings *findings, enum lint_rule rule, enum severity severity,
                             const void *element, const char *format, ...);
/* From the text of an error, which has the form "FILE:LINE: PROBLEM; FIX". */
void findings_add_error(struct findings *findings, enum lint_rule rule, const char *path,
                        const char *text);
/* The advice that ends an error's text, as a `fix`. */
const char *findings_sentence(struct findings *findings, const char *advice);
/* Puts them in the order of their places, and makes their text safe to print. */
void findings_finish(struct findings *findings);
/* Not those that are waived. */
size_t findings_count(const struct findings *findings, enum severity severity);
/* "FILE" and "FILE:LINE", safe to print. */
const char *finding_path(const struct finding *finding, struct arena *arena);
const char *finding_place(const struct finding *finding, struct arena *arena);
void findings_free(struct findings *findings);

/* Its first table, or else its first reference. */
const void *findings_element_of_source(const struct findings *findings,
                                       const struct source *source);

static inline const void *findings_element_of(const struct findings *findings,
                                              const struct table *table)
{
    return findings->table_elements.items[table->id];
}
