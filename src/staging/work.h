/* The part of the model that says what runs when an instance is synced. */
#pragma once

#include "base/memory.h"
#include "base/value.h"

/* Everything that can make work due has a number, its signal: first these, then each table, then
 * references, local tables and globals. Stores keep them up to the references. */
enum {
    SIGNAL_WAKE,      /* look for due work, though nothing has changed */
    SIGNAL_FORCE,     /* sync in mode FORCE */
    SIGNAL_REQUESTED, /* sync now, even while backing off from a timeout */
    SIGNAL_WANTED,    /* look for the instance in the source if it does not exist */
    SIGNAL_FIRST_TABLE,
};

enum function_type {
    FUNCTION_REGULAR,
    FUNCTION_ENRICHMENT,
    FUNCTION_DECISION,
    FUNCTION_ROOT,
    FUNCTION_LUDB,
    FUNCTION_TRIGGER,
    FUNCTION_EVENT,
    FUNCTION_SWITCH,
    FUNCTION_JOB,
    FUNCTION_RULE,
};

/* In the order of the enum, and ending in NULL. */
extern const char *const function_type_names[];

struct function {
    size_t id;
    const char *name;
    enum function_type type;
    const struct lu *lu; /* NULL if shared */
    const char *sql;
    const char *path; /* where the SQL starts */
    long line;
    const void *element; /* in the staging's document */
    LIST(const char *) parameters;
    bool used; /* by some element */
};

enum global_scope {
    GLOBAL_PROJECT,
    GLOBAL_INSTANCE, /* kept between syncs */
    GLOBAL_SYNC,
};

struct global_override {
    const char *environment;
    struct value value;
};

struct global {
    size_t id, signal;
    const char *name;
    enum global_scope scope;
    struct value value; /* until it is set */
    LIST(struct global_override) overrides;
    long line; /* 0 if built in */
};

/* The built-in decision, and the global that it reads, which is the first. */
#define SOURCE_GATE "fnIIDFCheckExtractFromSourceInd"
#define SOURCE_GATE_GLOBAL "EXTRACT_FROM_SOURCE_IND"

enum {
    MAX_DECISIONS = 8
};

struct method {
    bool none;           /* only the first sync and a changed structure make it due */
    int64_t interval_ms; /* or 0 */
    size_t decision_count;
    const struct function *decisions[MAX_DECISIONS];
    bool gates_source;
};

/* In the order in which they run. Settings and populations share a turn. */
enum work_kind {
    WORK_EXTRACTION,
    WORK_SETTING,
    WORK_POPULATION,
    WORK_JOB,
    WORK_ENRICHMENT,
};

enum population_mode {
    POPULATE_INSERT,
    POPULATE_UPSERT,
    POPULATE_UPDATE,
    POPULATE_DELETE,
};

enum deletion {
    DELETE_OFF,
    DELETE_ALL,
    DELETE_NON_UPDATED,
};

struct work {
    enum work_kind kind;
    const char *name; /* such as "population invoice.business" */
    long line;
    const void *element; /* in the staging's document */
    struct method method;
    const struct function *function;
    /* What it is attached to: one of these, or neither for a job. */
    const struct table *table;
    const struct local_table *local;

    const struct global *global; /* of a setting */
    int64_t phase_ms;            /* of a job: when in each interval, counted from 1970 */

    /* Of a population. With a connection, the function's SQL is the source database's. */
    const char *connection;
    enum population_mode mode;
    enum deletion deletion;
    bool removes_when_refused;
};

enum event_hook {
    ON_SUCCEEDED,
    ON_FAILED,
    ON_DELETED,
    EVENT_HOOKS,
};

extern const char *const event_hook_names[];

struct function_list {
    LIST(const struct function *) all;
};
