/* The rules that need compiled SQL: invalid-sql, short-timer and enrichment-affected. */
#include "lint/rules.h"
#include "sql/compile.h"
#include "sql/scan.h"
#include "sync/program.h"

enum {
    SHORT_TIMER_MS = 60 * 60 * 1000
};

/* What one LU's functions do between them. */
struct survey {
    struct findings *findings;
    const struct lu *lu;
    struct sandbox *sandbox; /* opened for the first function */
    struct bits set_by_sql;
};

/* NULL if it does not compile, which is then a finding. */
static const struct routine *survey_function(struct survey *survey, const struct function *function)
{
    const struct staging *staging = survey->findings->staging;
    struct error error = {0};
    if (!survey->sandbox)
        survey->sandbox = sandbox_open(staging, survey->lu, NULL, "", &error);
    const struct routine *routine =
        survey->sandbox ? compile_function(survey->sandbox, function) : NULL;
    if (!routine || routine->problem) {
        findings_add_error(survey->findings, LINT_INVALID_SQL, staging->path,
                           routine ? routine->problem : error.message);
        return NULL;
    }
    bits_add_all(&survey->set_by_sql, &routine->writes);
    return routine;
}

static void survey_list(struct survey *survey, const struct function_list *list)
{
    LIST_EACH (function, list->all)
        survey_function(survey, *function);
}

static void survey_lu(struct survey *survey)
{
    const struct lu *lu = survey->lu;
    LIST_EACH (work, lu->works) {
        if (work->function && !work->connection)
            survey_function(survey, work->function);
        for (size_t index = 0; index < work->method.decision_count; index++)
            survey_function(survey, work->method.decisions[index]);
        if (work->global)
            bits_add(&survey->set_by_sql, work->global->signal);
    }
    LIST_EACH (table, survey->findings->staging->tables)
        if ((*table)->lu == lu)
            survey_list(survey, &(*table)->triggers);
    for (int hook = 0; hook < EVENT_HOOKS; hook++)
        survey_list(survey, &lu->events[hook]);
}

/* Building the programs stops at the first problem. The survey then finds one in each function. */
bool rules_check_sql(struct findings *findings)
{
    struct error error = {0};
    if (program_check_all(findings->staging, &error))
        return true;
    findings_add_error(findings, LINT_INVALID_SQL, findings->staging->path, error.message);
    LIST_EACH (lu, findings->staging->lus) {
        struct survey survey = {.findings = findings, .lu = *lu};
        survey_lu(&survey);
        sandbox_close(survey.sandbox);
    }
    return false;
}

/* ---- What a piece of work depends on ---- */

static bool is_one_of(struct slice token, const char *const *words)
{
    while (*words && !slice_equal_folded(token, slice_of(*words)))
        words++;
    return *words != NULL;
}

static bool reads_clock(struct survey *survey, const struct function *function)
{
    static const char *const clocks[] = {"'now'", "current_date", "current_time",
                                         "current_timestamp", NULL};
    static const char *const now_by_default[] = {"date",      "time",      "datetime",
                                                 "julianday", "unixepoch", NULL};
    const char *sql = function->sql;
    for (struct slice token; (token = scan_token(&sql)).size;) {
        const char *ahead = sql;
        if (is_one_of(token, clocks) ||
            (is_one_of(token, now_by_default) && slice_is(scan_token(&ahead), "(") &&
             slice_is(scan_token(&ahead), ")")))
            return true;
    }
    LIST_EACH (callee, survey->sandbox->routines[function->id].calls)
        if (reads_clock(survey, *callee))
            return true;
    return false;
}

/* Of its function and its decisions together. */
struct inputs {
    struct bits reads, asks_affected;
    bool clock;
};

static struct inputs inputs_of(struct survey *survey, const struct work *work)
{
    struct inputs inputs = {0};
    for (size_t index = 0; index <= work->method.decision_count; index++) {
        const struct function *function =
            index ? work->method.decisions[index - 1] : work->function;
        const struct routine *routine = &survey->sandbox->routines[function->id];
        bits_add_all(&inputs.reads, &routine->reads);
        bits_add_all(&inputs.asks_affected, &routine->asks_affected);
        inputs.clock |= reads_clock(survey, function);
    }
    return inputs;
}

/* ---- short-timer ---- */

/* Whether the timer could ever run it with inputs that no change has run it with. */
static bool timer_may_matter(const struct staging *staging, const struct work *work,
                             const struct inputs *inputs)
{
    struct bits others = inputs->reads;
    LIST_EACH (table, staging->tables)
        bits_remove(&others, table_signal(*table));
    return bits_pack(&others).size || work->method.decision_count || staging->extensions.count ||
           work->deletion == DELETE_OFF;
}

static void check_population(struct survey *survey, const struct work *work)
{
    if (!work->method.interval_ms || work->method.interval_ms >= SHORT_TIMER_MS)
        return;
    struct inputs inputs = inputs_of(survey, work);
    if (inputs.clock)
        return;
    struct finding *finding =
        findings_add(survey->findings, LINT_SHORT_TIMER, SEVERITY_WARNING, work->element,
                     "%s runs every %g s, though it reads only its instance", work->name,
                     (double)work->method.interval_ms / 1000);
    finding->why = "It already runs whenever its inputs change. The timer runs it again in every "
                   "instance, on the writer, which delays the stream.";
    finding->fix = "Set sync=\"change\" on it, with no interval. A reference table that it reads "
                   "may need resync=\"true\".";
    finding->edits[0] = (struct attribute_edit){"sync", "change"};
    finding->edits[1] = (struct attribute_edit){"interval", NULL};
    if (timer_may_matter(survey->findings->staging, work, &inputs))
        finding->side_effect = "it no longer runs for anything but a change in its instance";
}

/* ---- enrichment-affected ---- */

static bool marks_a_table(const struct survey *survey, const struct global *global)
{
    LIST_EACH (table, survey->findings->staging->tables)
        if ((*table)->lu == survey->lu && (*table)->affected_global == global)
            return true;
    return false;
}

static void report_unset(struct survey *survey, const struct work *work,
                         const struct global *global)
{
    struct finding *finding =
        findings_add(survey->findings, LINT_ENRICHMENT_AFFECTED, SEVERITY_WARNING, work->element,
                     "%s tests the global %s, which nothing in %s sets", work->name, global->name,
                     survey->lu->name);
    finding->why = "The test always comes out the same, so the work that it guards always runs "
                   "or never does.";
    finding->fix = "Set it with affectedGlobal on a table, <set> or set_global(), or test "
                   "affected('TABLE'). If it is a constant, give it a value and no scope.";
}

static void report_stuck(struct survey *survey, const struct work *work,
                         const struct global *global)
{
    struct finding *finding =
        findings_add(survey->findings, LINT_ENRICHMENT_AFFECTED, SEVERITY_WARNING, work->element,
                     "%s tests the global %s, which stays true when its table is not affected",
                     work->name, global->name);
    finding->why = "affectedGlobal only ever sets it to true, and nothing sets it back.";
    finding->fix = "Declare it with scope=\"sync\" and value=\"false\".";
}

static void check_enrichment(struct survey *survey, const struct work *work)
{
    struct inputs inputs = inputs_of(survey, work);
    bool asks = bits_pack(&inputs.asks_affected).size > 0;
    LIST_EACH (each, survey->findings->staging->globals) {
        const struct global *global = *each;
        if (!bits_has(&inputs.reads, global->signal))
            continue;
        bool marks = marks_a_table(survey, global);
        bool is_constant = global->scope == GLOBAL_PROJECT &&
                           (!value_is_null(&global->value) || global->overrides.count);
        bool starts_true = value_is_integer(&global->value) && global->value.integer;
        asks |= marks;
        if (is_constant || bits_has(&survey->set_by_sql, global->signal))
            continue;
        if (!marks)
            report_unset(survey, work, global);
        else if (global->scope == GLOBAL_INSTANCE || starts_true)
            report_stuck(survey, work, global);
    }
    if (!work->method.interval_ms || asks || inputs.clock)
        return;
    struct finding *finding =
        findings_add(survey->findings, LINT_ENRICHMENT_AFFECTED, SEVERITY_WARNING, work->element,
                     "%s runs every %g s, whether or not its table was affected", work->name,
                     (double)work->method.interval_ms / 1000);
    finding->why = "It follows its table's interval, so it repeats its work in every instance, "
                   "changed or not.";
    finding->fix = "Set sync=\"change\" on its table, or have it test affected('TABLE'). Work "
                   "that belongs on a timer is a <job>.";
}

void rules_check_work(struct findings *findings)
{
    LIST_EACH (lu, findings->staging->lus) {
        struct survey survey = {.findings = findings, .lu = *lu};
        survey_lu(&survey);
        LIST_EACH (work, (*lu)->works) {
            if (survey.sandbox && work->kind == WORK_POPULATION && !work->connection)
                check_population(&survey, work);
            if (survey.sandbox && work->kind == WORK_ENRICHMENT)
                check_enrichment(&survey, work);
        }
        sandbox_close(survey.sandbox);
    }
}
