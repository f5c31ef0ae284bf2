/* What the project ships as examples passes its own check. */
#include <unistd.h>

#include "findings.h"

TEST(every_example_is_clean_with_its_capture)
{
    /* A copy, because an example names its extension as in build/. */
    expect_exit(
        process_finish(process_start("/bin/cp", WORDS("-r", SOURCE_FOLDER "/staging", "."))),
        EXIT_DONE);
    assert_int_equal(symlink(BUILD_FOLDER, "build"), 0);
    lines folders = paths_like("staging/*/");
    assert_true(folders.count > 0);
    for (size_t i = 0; i < folders.count; i++) {
        const char *text =
            IIDFINDER(EXIT_DONE, "check", "--staging", format("%sstaging.xml", folders.items[i]),
                      "--sample", format("%scapture.jsonl", folders.items[i]))
                .output;
        expect_lacks(text, "why:");
        expect_contains(text, "sampled message");
    }
}

/* A fragment names things that are not in it, so only its vocabulary and form can be checked. */
static void expect_valid_example(const char *page, const char *xml)
{
    bool is_whole = strstr(xml, "<staging") != NULL;
    const char *problem = NULL;
    for (const char *const *frame =
             WORDS("%s", "<staging>%s</staging>", "<staging><lu name='L'>%s</lu></staging>",
                   "<staging><lu name='L'><table name='t' key='k'>%s</table></lu></staging>",
                   "<staging><lu name='L'><localTable name='t'>%s</localTable></lu></staging>");
         *frame && !(is_whole && problem); frame++) {
        const char *gap = strstr(*frame, "%s");
        write_file("staging.xml", format("%.*s%s%s", (int)(gap - *frame), *frame, xml, gap + 2));
        outcome result = process_finish(START_IIDFINDER("check", "--staging", "staging.xml"));
        problem = result.errors;
        bool fits = !is_whole;
        for (const char *const *sign =
                 WORDS("well-formed", "outermost", "cannot hold", "stray text", "no attribute",
                       "needs the attribute", "is not valid");
             *sign; sign++)
            fits &= !strstr(problem, *sign);
        if (fits || result.status == EXIT_DONE)
            return;
    }
    fail_with("%s has an example that is not valid:\n%s%s", page, xml, problem);
}

TEST(the_xml_in_the_docs_is_valid)
{
    lines pages = paths_like(SOURCE_FOLDER "/docs/*.md");
    lines_add(&pages, SOURCE_FOLDER "/README.md");
    size_t examples = 0;
    for (size_t i = 0; i < pages.count; i++) {
        for (const char *at = read_file(pages.items[i], NULL); (at = strstr(at, "```xml\n"));) {
            at += strlen("```xml\n");
            if (strncmp(at, "<rule", strlen("<rule")) == 0) /* a rules file */
                continue;
            expect_valid_example(pages.items[i], format("%.*s", (int)(strstr(at, "```") - at), at));
            examples++;
        }
    }
    assert_true(examples > 0);
}

TEST(the_docs_list_every_rule)
{
    write_lu("", ROOT "</table>");
    const char *page = read_file(SOURCE_FOLDER "/docs/check.md", NULL);
    const char *sarif = CHECK(EXIT_DONE, "--sarif").output;
    expect_contains(sarif, "\"id\":\"");
    for (const char *at = sarif; (at = strstr(at, "\"id\":\""));) {
        at += strlen("\"id\":\"");
        expect_contains(page, format("| `%.*s` |", (int)strcspn(at, "\""), at));
    }
}
