#include "lint/lint.h"

#include "lint/rules.h"
#include "sync/program.h"

const xmlNode *rules_next_node(const xmlNode *node)
{
    if (node->type == XML_ELEMENT_NODE && node->children)
        return node->children;
    while (node && !node->next)
        node = node->parent;
    return node ? node->next : NULL;
}

const char *rules_attribute(struct findings *findings, const xmlNode *element, const char *name)
{
    xmlChar *raw = xmlGetProp(element, (const xmlChar *)name);
    struct slice value = slice_of((const char *)raw);
    const char *copy = raw ? arena_copy(&findings->arena, xml_trim(value)).data : NULL;
    xmlFree(raw);
    return copy;
}

/* With the SQL's, these are all the rules that can find an error. */
static void check_model(struct findings *findings, const struct staging *staging)
{
    findings->staging = staging;
    RULES_EACH_NODE (node, staging) {
        if (xml_is(node, "lu"))
            LIST_ADD(findings->lu_elements, node);
        if (xml_is(node, "table"))
            LIST_ADD(findings->table_elements, node);
        if (xml_is(node, "reference"))
            LIST_ADD(findings->reference_elements, node);
    }
    rules_check_tree(findings);
    rules_check_kafka(findings);
}

static const char *on_one_line(const struct finding *finding, struct arena *arena)
{
    if (finding->error)
        return finding->error;
    return arena_format(arena, "%s: %s [%s]. %s", finding_place(finding, arena), finding->message,
                        lint_rules[finding->rule].name, finding->fix);
}

bool lint_expect_none(struct findings *findings, enum severity least, struct error *error)
{
    struct arena *arena = &findings->arena;
    for (enum severity severity = 0; severity <= least; severity++) {
        size_t count = findings_count(findings, severity);
        LIST_EACH (finding, findings->all)
            if (finding->severity == severity && !finding->waiver)
                return FAIL_USAGE(error, "%s%s", on_one_line(finding, arena),
                                  count > 1 ? arena_format(arena, " (and %zu more)", count - 1)
                                            : "");
    }
    return true;
}

void lint_for_workers(struct findings *findings)
{
    findings->for_workers = true;
    if (findings->compiles)
        rules_check_workers(findings);
}

static bool refuse(const struct staging *staging, bool for_workers, struct error *error)
{
    struct findings findings = {.compiles = true};
    if (!program_check_all(staging, error))
        return false;
    check_model(&findings, staging);
    if (for_workers)
        lint_for_workers(&findings);
    findings_finish(&findings);
    bool fine = lint_expect_none(&findings, SEVERITY_ERROR, error);
    findings_free(&findings);
    return fine;
}

/* One that has a role was checked before it was derived. */
bool lint_refuse_errors(const struct staging *staging, struct error *error)
{
    return staging->role != ROLE_WHOLE || refuse(staging, false, error);
}

bool lint_refuse_for_workers(const struct staging *staging, struct error *error)
{
    return refuse(staging, true, error);
}

struct staging *lint_begin(struct findings *findings, const char *path, struct slice text,
                           const struct config *config)
{
    struct error problem = {0};
    struct staging *staging = staging_parse(path, text, &problem);
    if (!staging) {
        findings_add_error(findings, LINT_INVALID_STAGING, path, problem.message);
        return NULL;
    }
    config_attach(staging, config);
    check_model(findings, staging);
    findings->compiles = rules_check_sql(findings);
    rules_check_sources(findings);
    if (findings->compiles)
        rules_check_work(findings);
    return staging;
}

void lint_end(struct findings *findings)
{
    if (findings->staging)
        rules_apply_waivers(findings);
    findings_finish(findings);
}
