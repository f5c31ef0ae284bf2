/* An LU's work, checked and put in order, with what makes each piece due. */
#pragma once

#include "base/bits.h"
#include "staging/staging.h"

struct step {
    const struct work *work;
    const char *table_name; /* or NULL */
    size_t table_signal;    /* or 0 */
    struct bits inputs;     /* a change to one makes it due */
    struct bits reads;      /* by its function or its decisions */
    struct bits writes;
    uint32_t structure, settings; /* see struct work_entry */

    /* For a source database: the SQL with a ? for each parameter, which is a global or the IID. */
    const char *source_sql;
    LIST(const struct global *) parameters;
};

struct program {
    const struct lu *lu;
    LIST(struct step) steps;
    bool is_active; /* there is something to sync */
    bool reads_source;
    bool extracts;
    struct bits watched; /* the tables and references whose changes start a sync */
    uint64_t signature;
    struct arena arena;
};

/* Starts zeroed, and needs program_free even if this fails. */
bool program_build(struct program *program, const struct staging *staging, const struct lu *lu,
                   const char *environment, bool can_extract, struct error *error);
void program_free(struct program *program);

/* Checks every function in a staging, those that nothing uses too. */
bool program_check_all(const struct staging *staging, struct error *error);

static inline bool step_reads_source(const struct step *step)
{
    return step->work->kind == WORK_EXTRACTION || step->work->connection;
}
