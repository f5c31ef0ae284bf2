/* <!-- waive RULE: REASON --> applies to the element that comes next, and to no other. */
#include "lint/rules.h"

#include <ctype.h>

static void refuse(struct findings *findings, const xmlNode *comment, const char *problem,
                   const char *fix)
{
    struct finding *finding =
        findings_add(findings, LINT_WAIVER, SEVERITY_WARNING, comment, "%s", problem);
    finding->why = "It has no effect now, so it misleads readers, and could hide a finding later.";
    finding->fix = fix;
}

/* LINT_RULES if there is none. */
static enum lint_rule find_rule(struct spelling *name)
{
    enum lint_rule rule = 0;
    for (; rule < LINT_RULES && strcasecmp(lint_rules[rule].name, name->typed) != 0; rule++)
        spelling_offer(name, lint_rules[rule].name);
    return rule;
}

static bool was_checked(const struct findings *findings, enum lint_rule rule)
{
    if (rule == LINT_SHORT_TIMER || rule == LINT_ENRICHMENT_AFFECTED)
        return findings->compiles;
    if (rule == LINT_WORKERS)
        return findings->compiles && findings->for_workers;
    return rule < LINT_SAMPLE_SOURCE || findings->sampled;
}

static const char *on_one_line(struct arena *arena, struct slice text)
{
    char *line = arena_new(arena, text.size + 1);
    size_t size = 0;
    for (size_t index = 0; index < text.size; index++) {
        if (!isspace((unsigned char)text.data[index]))
            line[size++] = text.data[index];
        else if (size && line[size - 1] != ' ')
            line[size++] = ' ';
    }
    return line;
}

static void waive(struct findings *findings, const xmlNode *comment, enum lint_rule rule,
                  const char *reason)
{
    const xmlNode *element = xmlNextElementSibling((xmlNode *)comment);
    bool meets_error = false;
    bool used = false;
    LIST_EACH (finding, findings->all) {
        if (!element || finding->element != element || finding->rule != rule || finding->waiver)
            continue;
        meets_error |= finding->severity == SEVERITY_ERROR;
        used |= finding->severity != SEVERITY_ERROR;
        finding->waiver = finding->severity == SEVERITY_ERROR ? NULL : reason;
    }
    if (!used && meets_error)
        refuse(findings, comment, "an error cannot be waived",
               "Fix the error, and remove the waiver.");
    else if (!used && was_checked(findings, rule))
        refuse(findings, comment,
               arena_format(&findings->arena, "this waiver of %s waives nothing",
                            lint_rules[rule].name),
               "Remove it, or move it to just before the element that the finding is on.");
}

/* `text` is what follows the word "waive". */
static void read_waiver(struct findings *findings, const xmlNode *comment, const char *text)
{
    struct arena *arena = &findings->arena;
    int length = (int)strcspn(text, ": ");
    struct spelling name = {.typed = arena_format(arena, "%.*s", length, text)};
    const char *reason = text + length + strspn(text + length, ": ");
    enum lint_rule rule = find_rule(&name);
    if (rule == LINT_RULES)
        refuse(findings, comment,
               arena_format(arena, "there is no rule \"%s\" to waive", name.typed),
               arena_format(arena, "Did you mean \"%s\"? Each rule needs a waiver of its own.",
                            name.nearest));
    else if (!*reason)
        refuse(findings, comment, "this waiver gives no reason",
               arena_format(arena, "Write <!-- waive %s: REASON -->.", name.typed));
    else
        waive(findings, comment, rule, reason);
}

void rules_apply_waivers(struct findings *findings)
{
    RULES_EACH_NODE (node, findings->staging) {
        if (node->type != XML_COMMENT_NODE || !node->content)
            continue;
        const char *text =
            on_one_line(&findings->arena, xml_trim(slice_of((const char *)node->content)));
        size_t length = strcspn(text, ": ");
        if (slice_equal_folded((struct slice){text, length}, slice_of("waive")))
            read_waiver(findings, node, text + length + strspn(text + length, ": "));
    }
}
