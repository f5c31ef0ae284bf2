#include "findings.h"

#include <glob.h>

void write_lu(const char *shared, const char *inside)
{
    write_staging(format("%s" CLEAN_LU "\n%s</lu>", shared, inside));
}

const char *expect_findings(const char *const *flags, const char *const *expected)
{
    lines arguments = lines_of(WORDS("check", "--staging", "staging.xml", "--json"));
    for (; *flags; flags++)
        lines_add(&arguments, *flags);
    lines_add(&arguments, NULL);
    outcome result = process_finish(process_start(IIDFINDER_PROGRAM, arguments.items));
    const json_t *findings = json_object_get(parse_json(result.output), "findings");
    lines actual = {0};
    lines texts = {0};
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        lines_add(&actual,
                  format("%lld %s %s%s", json_integer_value(json_object_get(finding, "line")),
                         string_member(finding, "severity"), string_member(finding, "rule"),
                         json_object_get(finding, "waived") ? " waived" : ""));
        assert_true(*string_member(finding, "why") && *string_member(finding, "fix"));
        lines_add(&texts, format("%s: %s %s %s", string_member(finding, "file"),
                                 string_member(finding, "message"), string_member(finding, "why"),
                                 string_member(finding, "fix")));
    }
    const char *text = join(texts, "\n");
    expect_same_lines(text, actual, lines_of(expected));
    expect_exit(result, strstr(join(actual, "\n"), " error ") ? EXIT_USAGE : EXIT_DONE);
    return text;
}

void expect_lacks(const char *text, const char *part)
{
    if (strstr(text, part))
        fail_with("\"%s\" should not be in:\n%s", part, text);
}

lines paths_like(const char *pattern)
{
    glob_t found = {0};
    lines paths = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        lines_add(&paths, format("%s", found.gl_pathv[i]));
    globfree(&found);
    return paths;
}
