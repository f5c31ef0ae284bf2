#include "verify/report.h"

#include "base/json.h"
#include "base/json_write.h"
#include "base/log.h"

#include <inttypes.h>

static struct difference *find_group(struct verify_report *report, const char *check,
                                     const char *subject, const char *problem)
{
    LIST_EACH (group, report->differences)
        if (strcmp(group->problem, problem) == 0 && strcmp(group->subject, subject) == 0 &&
            strcmp(group->check, check) == 0)
            return group;
    return LIST_ADD(report->differences,
                    (struct difference){.check = check,
                                        .subject = arena_format(&report->arena, "%s", subject),
                                        .problem = arena_format(&report->arena, "%s", problem)});
}

void verify_report_add(struct verify_report *report, const char *check, const char *subject,
                       const char *problem, const struct value *values, size_t count)
{
    struct difference *group = find_group(report, check, subject, problem);
    if (group->count++ >= MAX_EXAMPLES || count == 0)
        return;
    struct buffer example = {0};
    buffer_add_byte(&example, '[');
    for (size_t index = 0; index < count; index++) {
        struct value value = values[index];
        if (value_has_bytes(&value) && !json_is_utf8(value_bytes(&value)))
            value.kind = VALUE_BLOB;
        json_write_comma(&example);
        json_write_value(&example, &value);
    }
    buffer_add_byte(&example, ']');
    group->examples[group->count - 1] = arena_copy(&report->arena, buffer_slice(&example)).data;
    buffer_free(&example);
}

int64_t verify_report_total(const struct verify_report *report)
{
    int64_t total = 0;
    LIST_EACH (group, report->differences)
        total += group->count;
    return total;
}

void verify_report_print(const struct verify_report *report, FILE *out)
{
    struct buffer line = {0};
    LIST_EACH (group, report->differences) {
        line.size = 0;
        buffer_format(&line, "%s: %s: %s", group->check, group->subject, group->problem);
        if (group->examples[0])
            buffer_format(&line, ": %" PRId64 ", at", group->count);
        for (size_t index = 0; index < MAX_EXAMPLES && group->examples[index]; index++)
            buffer_format(&line, " %s", group->examples[index]);
        buffer_add_text(&line, group->count > MAX_EXAMPLES ? " ..." : "");
        log_make_printable((char *)buffer_text(&line));
        fprintf(out, "%s\n", line.data);
    }
    buffer_free(&line);
}

void verify_report_write_json(const struct verify_report *report, struct buffer *out)
{
    buffer_format(out, "{\"ok\":%s", report->differences.count ? "false" : "true");
    json_write_integer_member(out, "commit", report->commit);
    json_write_integer_member(out, "rows", report->rows);
    json_write_integer_member(out, "source_rows", report->source_rows);
    buffer_add_text(out, ",\"uncompared\":[");
    LIST_EACH (name, report->uncompared) {
        json_write_comma(out);
        json_write_string(out, slice_of(*name));
    }
    buffer_add_text(out, "],\"differences\":[");
    LIST_EACH (group, report->differences) {
        json_write_comma(out);
        buffer_add_byte(out, '{');
        json_write_text_member(out, "check", group->check);
        json_write_text_member(out, "subject", group->subject);
        json_write_text_member(out, "problem", group->problem);
        json_write_integer_member(out, "count", group->count);
        buffer_add_text(out, ",\"examples\":[");
        for (size_t index = 0; index < MAX_EXAMPLES && group->examples[index]; index++) {
            json_write_comma(out);
            buffer_add_text(out, group->examples[index]);
        }
        buffer_add_text(out, "]}");
    }
    buffer_add_text(out, "]}");
}

void verify_report_free(struct verify_report *report)
{
    free(report->differences.items);
    free(report->uncompared.items);
    arena_free(&report->arena);
}
