/* The rule `workers`. A shard may be rebuilt at any time from its instances' rows as they then are,
 * so whatever depends on how they came to be would change with it. */
#include "lint/rules.h"
#include "sql/compile.h"
#include "sql/scan.h"
#include "staging/role.h"

struct review {
    struct findings *findings;
    const struct lu *lu;
    struct sandbox *sandbox;
    struct bits made; /* the local tables and globals that the LU's work writes */
};

static const char forgets[] = "A shard that is rebuilt has only its instances' present rows.";

static const struct routine *routine_of(struct review *review, const struct function *function)
{
    return compile_function(review->sandbox, function);
}

static void report(struct review *review, enum severity severity, const void *element,
                   const char *subject, const char *problem, const char *why, const char *fix)
{
    struct finding *finding =
        findings_add(review->findings, LINT_WORKERS, severity, element, "%s %s", subject, problem);
    finding->why = why;
    finding->fix = fix;
}

static bool mentions(const struct function *function, const char *word)
{
    const char *sql = function->sql;
    for (struct slice token; (token = scan_token(&sql)).size;)
        if (slice_equal_folded(token, slice_of(word)))
            return true;
    return false;
}

static void check_extraction(struct review *review, const struct work *work)
{
    struct bits reads = {0};
    for (size_t index = 0; index < work->method.decision_count; index++)
        bits_add_all(&reads, &routine_of(review, work->method.decisions[index])->reads);
    if (work->method.gates_source)
        bits_add(&reads, review->findings->staging->globals.items[0]->signal);
    if (review->lu->source_available && bits_meet(&reads, &review->made))
        report(review, SEVERITY_ERROR, findings_element_of(review->findings, work->table),
               work->name, "is decided by a local table or global that other work writes",
               "The finder extracts, and that work runs on the workers.",
               "Decide it from streamed tables and project globals.");
}

/* NULL unless an enrichment or the like may come out otherwise after a rebuild. */
static const char *doubt_about(struct review *review, const struct work *work)
{
    const struct staging *staging = review->findings->staging;
    const struct function *function = work->function;
    const struct routine *routine = routine_of(review, function);
    LIST_EACH (reference, staging->references)
        if (bits_has(&routine->reads, (*reference)->signal) && !(*reference)->resyncs)
            return "reads a reference that has no resync=\"true\"";
    if (mentions(function, "is_first_sync"))
        return "asks is_first_sync(), which is true again after a rebuild";
    if (work->method.decision_count && !work->removes_when_refused)
        return "keeps its last result while its decision says no";
    if (work->kind == WORK_ENRICHMENT && mentions(function, "insert") &&
        !mentions(function, "delete"))
        return "inserts rows and deletes none, so earlier results add up";
    return NULL;
}

static void check_work(struct review *review, const struct work *work)
{
    const char *doubt = NULL;
    if (work->kind == WORK_EXTRACTION)
        check_extraction(review, work);
    else if (work->connection)
        report(review, SEVERITY_ERROR, work->element, work->name, "reads a source database",
               "Only the finder reads sources, and local tables are the workers'.",
               "Make it a <table>, which the finder extracts.");
    else if (work->kind == WORK_JOB && bits_pack(&routine_of(review, work->function)->writes).size)
        report(review, SEVERITY_ERROR, work->element, work->name,
               "writes what a rebuild would lose until its next run", forgets,
               "Make it an enrichment, with sync=\"interval\" on its table.");
    else if (work->method.none && work->kind != WORK_JOB)
        report(review, SEVERITY_ERROR, work->element, work->name,
               "has sync=\"none\", so its result is of the rows that came first", forgets,
               "Set sync=\"change\".");
    else if (work->kind == WORK_POPULATION && work->deletion == DELETE_OFF &&
             (work->mode == POPULATE_INSERT || work->mode == POPULATE_UPSERT))
        report(review, SEVERITY_ERROR, work->element, work->name,
               "has delete=\"off\", so it keeps rows whose inputs have gone", forgets,
               "Set delete=\"all\" or \"non-updated\".");
    else if ((doubt = doubt_about(review, work)))
        report(review, SEVERITY_WARNING, work->element, work->name, doubt, forgets,
               "Make its result depend on the present rows alone, or waive this if it does.");
}

static void check_triggers(struct review *review, const struct table *table)
{
    XML_EACH (element, (const xmlNode *)findings_element_of(review->findings, table), "trigger")
        report(review, SEVERITY_ERROR, element, table->name,
               "has a trigger, which workers cannot run",
               "The feed has each row's latest state, not each change, and a rebuild would fire "
               "an insert for every row.",
               "Use an enrichment that works from the present rows.");
}

/* What a `deleted` event writes goes with its instance. */
static void check_events(struct review *review)
{
    for (int hook = ON_SUCCEEDED; hook <= ON_FAILED; hook++)
        LIST_EACH (function, review->lu->events[hook].all)
            if (bits_pack(&routine_of(review, *function)->writes).size)
                report(review, SEVERITY_ERROR, (*function)->element, (*function)->name,
                       "is an event that writes, and so records how syncs went", forgets,
                       "Have it only log(), or make it an enrichment.");
}

static void check_lu(struct review *review)
{
    const struct staging *staging = review->findings->staging;
    LIST_EACH (local, review->lu->locals)
        bits_add(&review->made, (*local)->signal);
    LIST_EACH (work, review->lu->works) {
        if (work->function && !work->connection)
            bits_add_all(&review->made, &routine_of(review, work->function)->writes);
        if (work->global)
            bits_add(&review->made, work->global->signal);
    }
    LIST_EACH (work, review->lu->works)
        check_work(review, work);
    LIST_EACH (table, staging->tables)
        if ((*table)->lu == review->lu)
            check_triggers(review, *table);
    check_events(review);
}

void rules_check_workers(struct findings *findings)
{
    const struct staging *staging = findings->staging;
    struct error error = {0};
    LIST_EACH (lu, staging->lus) {
        struct review review = {.findings = findings, .lu = *lu};
        if ((review.sandbox = sandbox_open(staging, *lu, NULL, "", &error)))
            check_lu(&review);
        sandbox_close(review.sandbox);
    }
    staging_free(role_derive(staging, ROLE_SHARD, &error));
    if (error.status)
        findings_add_error(findings, LINT_WORKERS, staging->path, error.message);
}
