#include "lint/report.h"

#include "base/json_write.h"
#include "iidfinder/iidfinder.h"

#include <ctype.h>

/* The option that makes the fix, or NULL. */
static const char *fixing_option(const struct finding *finding)
{
    return !finding->edits[0].name ? NULL : finding->side_effect ? "--fix-all" : "--fix";
}

void report_write_text(struct findings *findings, bool quiet, struct buffer *out)
{
    LIST_EACH (finding, findings->all) {
        if (finding->waiver || (quiet && finding->severity == SEVERITY_HEADS_UP))
            continue;
        buffer_format(out, "%s: %s: %s [%s]\n  why: %s\n  fix: %s",
                      finding_place(finding, &findings->arena), severity_names[finding->severity],
                      finding->message, lint_rules[finding->rule].name, finding->why, finding->fix);
        if (fixing_option(finding))
            buffer_format(out, " (%s does it)", fixing_option(finding));
        buffer_add_text(out, "\n\n");
    }
}

void report_write_json(struct findings *findings, struct buffer *out)
{
    static const char *const totals[SEVERITIES] = {"errors", "warnings", "heads_ups"};
    buffer_add_byte(out, '{');
    for (enum severity severity = 0; severity < SEVERITIES; severity++)
        json_write_integer_member(out, totals[severity],
                                  (int64_t)findings_count(findings, severity));
    if (findings->sampled)
        json_write_integer_member(out, "sampled_messages", findings->sampled_messages);
    buffer_add_text(out, ",\"findings\":[");
    LIST_EACH (finding, findings->all) {
        json_write_comma(out);
        buffer_add_byte(out, '{');
        json_write_text_member(out, "rule", lint_rules[finding->rule].name);
        json_write_text_member(out, "severity", severity_names[finding->severity]);
        json_write_text_member(out, "file", finding_path(finding, &findings->arena));
        if (finding->line)
            json_write_integer_member(out, "line", finding->line);
        json_write_text_member(out, "message", finding->message);
        json_write_text_member(out, "why", finding->why);
        json_write_text_member(out, "fix", finding->fix);
        if (fixing_option(finding))
            json_write_text_member(out, "fixed_by", fixing_option(finding));
        if (finding->waiver)
            json_write_text_member(out, "waived", finding->waiver);
        buffer_add_byte(out, '}');
    }
    buffer_add_text(out, "]}");
}

/* ---- SARIF ---- */

static void write_uri(struct buffer *out, const char *path)
{
    buffer_add_text(out, *path == '/' ? "\"file://" : "\"");
    for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
        if (isalnum(*at) || strchr("/-._~", *at))
            buffer_add_byte(out, *at);
        else
            buffer_format(out, "%%%02X", *at);
    }
    buffer_add_byte(out, '"');
}

/* In a message, brackets would make a link and braces a placeholder. */
static void write_message(struct buffer *out, const char *text)
{
    struct buffer plain = {0};
    for (; *text; text++) {
        if (strchr("[]{}", *text))
            buffer_add_byte(&plain, strchr("[]", *text) ? '\\' : (unsigned char)*text);
        buffer_add_byte(&plain, (unsigned char)*text);
    }
    buffer_add_text(out, ",\"message\":{");
    json_write_text_member(out, "text", buffer_text(&plain));
    buffer_add_byte(out, '}');
    buffer_free(&plain);
}

static void write_result(struct buffer *out, const struct finding *finding, struct arena *arena)
{
    static const char *const levels[SEVERITIES] = {"error", "warning", "note"};
    json_write_comma(out);
    buffer_add_byte(out, '{');
    json_write_text_member(out, "ruleId", lint_rules[finding->rule].name);
    json_write_integer_member(out, "ruleIndex", finding->rule);
    json_write_text_member(out, "level", levels[finding->severity]);
    write_message(out, arena_format(arena, "%s. Why: %s Fix: %s", finding->message, finding->why,
                                    finding->fix));
    buffer_add_text(out, ",\"locations\":[{\"physicalLocation\":{\"artifactLocation\":{\"uri\":");
    write_uri(out, finding->path);
    buffer_add_byte(out, '}');
    if (finding->line)
        buffer_format(out, ",\"region\":{\"startLine\":%ld}", finding->line);
    buffer_add_text(out, "}}],\"suppressions\":[");
    if (finding->waiver) {
        buffer_add_text(out, "{\"kind\":\"inSource\"");
        json_write_text_member(out, "justification", finding->waiver);
        buffer_add_byte(out, '}');
    }
    buffer_add_text(out, "]}");
}

void report_write_sarif(struct findings *findings, struct buffer *out)
{
    buffer_add_text(out, "{\"$schema\":\"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/"
                         "os/schemas/sarif-schema-2.1.0.json\",\"version\":\"2.1.0\",\"runs\":[{"
                         "\"tool\":{\"driver\":{\"name\":\"iidfinder\",\"version\":"
                         "\"" IIDFINDER_VERSION "\",\"rules\":[");
    for (enum lint_rule rule = 0; rule < LINT_RULES; rule++) {
        json_write_comma(out);
        buffer_format(out, "{\"id\":\"%s\",\"shortDescription\":{", lint_rules[rule].name);
        json_write_text_member(out, "text", lint_rules[rule].summary);
        buffer_add_text(out, "}}");
    }
    buffer_add_text(out, "]}},\"results\":[");
    LIST_EACH (finding, findings->all)
        write_result(out, finding, &findings->arena);
    buffer_add_text(out, "]}]}");
}
