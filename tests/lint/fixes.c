/* `check --fix` changes what it says it does, and no other byte. */
#include <iconv.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "findings.h"

/* Full of things that look like the tags to change. */
static const char *untidy(const char *declaration, const char *line_end, bool fixed)
{
    return join(
        lines_of(WORDS(
            format("%s<!-- Café <lu name='old'> <table stored='false'> -->", declaration),
            "<?editor <lu> ?><staging>",
            "\t<function name='fn'><![CDATA[SELECT '<table key=\"é\">']]></function>",
            "\t<lu name = 'Café'",
            format("\t    sourceAvailable='false'%s >",
                   fixed ? format("%s\t    decision='" GATE "'", line_end) : ""),
            format("<table source='a>b stored=\"x\"' name=\"customer\" stored = \"%s\" key='id'>",
                   fixed ? "true" : "false"),
            format("  <table name=\"note\"   key=\"customer_id &#110;o\"%s>" LINK "</table>  ",
                   fixed ? " stored=\"false\"" : ""),
            "</table></lu></staging>")),
        line_end);
}

static size_t encode(const char *text, const char *encoding, char **bytes)
{
    size_t left = strlen(text);
    size_t room = 4 * left;
    char *in = format("%s", text);
    char *out = *bytes = repeat(' ', room);
    iconv_t converter = iconv_open(encoding, "UTF-8");
    assert_int_equal(iconv(converter, &in, &left, &out, &room), 0);
    iconv_close(converter);
    return (size_t)(out - *bytes);
}

static void expect_fixed_in(const char *encoding, const char *declaration, const char *line_end)
{
    char *bytes;
    size_t size = encode(untidy(declaration, line_end, false), encoding, &bytes);
    FILE *file = fopen("staging.xml", "wb");
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
    CHECK(EXIT_USAGE, NULL);
    CHECK(EXIT_DONE, "--fix", "--strict");

    size = encode(untidy(declaration, line_end, true), encoding, &bytes);
    size_t actual_size;
    const char *actual = read_file("staging.xml", &actual_size);
    expect_number(encoding, (long)actual_size, (long)size);
    assert_memory_equal(actual, bytes, size);
}

TEST(comments_layout_encoding_and_line_ends_are_kept)
{
    expect_fixed_in("UTF-8", "", "\n");
    expect_fixed_in("UTF-8", "\xef\xbb\xbf", "\r\n");
    expect_fixed_in("UTF-8", "", "\r");
    expect_fixed_in("ISO-8859-1", "<?xml version='1.0' encoding='ISO-8859-1'?>", "\r\n");
    expect_fixed_in("UTF-16LE", "\xef\xbb\xbf", "\r\n");
    expect_fixed_in("UTF-16BE", "\xef\xbb\xbf<?xml version='1.0' encoding='UTF-16'?>", "\n");
}

static struct stat status_of(const char *path)
{
    struct stat status;
    assert_int_equal(lstat(path, &status), 0);
    return status;
}

TEST(a_second_fix_writes_nothing_and_the_first_keeps_the_mode_and_a_link)
{
    write_file("real.xml", untidy("", "\n", false));
    assert_int_equal(chmod("real.xml", 0640), 0);
    assert_int_equal(symlink("real.xml", "staging.xml"), 0);
    expect_contains(CHECK(EXIT_DONE, "--fix").errors, "staging.xml:7: set stored=\"false\"");
    assert_true(S_ISLNK(status_of("staging.xml").st_mode));
    struct stat fixed = status_of("real.xml");
    assert_int_equal(fixed.st_mode & 0777, 0640);
    expect_text(CHECK(EXIT_DONE, "--fix-all").errors, "");
    assert_int_equal(status_of("real.xml").st_ino, fixed.st_ino);
}

TEST(a_write_that_fails_leaves_the_file_as_it_was)
{
    const char *before = format("%s<!--%s-->", untidy("", "\n", false), repeat('x', 8192));
    write_file("staging.xml", before);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, usual.rlim_max});
    process *fixing = START_IIDFINDER("check", "--staging", "staging.xml", "--fix");
    setrlimit(RLIMIT_FSIZE, &usual);
    expect_contains(expect_exit(process_finish(fixing), EXIT_FAILED).errors, "as it was");
    expect_text(read_file("staging.xml", NULL), before);
    assert_int_equal(paths_like("staging.xml.*").count, 0);
}

TEST(a_fix_that_an_existing_store_would_not_fit_needs_fix_all)
{
    write_staging("<lu name='Customer' sourceAvailable='false'>" ROOT
                  "<table name='orders' key='id customer_id'>" LINK "</table>"
                  "<table name='note' key='customer_id id'>" LINK "</table></table></lu>");
    INSERT("customer", "id:1");
    replay();
    expect_contains(CHECK(EXIT_DONE, "--fix").errors, "did not set stored=\"false\"");
    FINDS("2 warning stored");
    INSERT("orders", "id:10, customer_id:1");
    replay();
    EXPECT_ROWS("orders", "id", "1: 10");

    expect_contains(CHECK(EXIT_DONE, "--fix-all", "--quiet").errors, "an existing store");
    FINDS_NOTHING();
}

TEST(a_fix_that_changes_what_is_read_from_a_source_needs_fix_all)
{
    write_staging("<lu name='Customer' interval='1d'>" ROOT "</table></lu>");
    const char *before = read_file("staging.xml", NULL);
    CHECK(EXIT_DONE, "--fix");
    expect_text(read_file("staging.xml", NULL), before);
    expect_contains(CHECK(EXIT_DONE, "--fix-all").errors, "no longer extracted");
    FINDS_NOTHING();
}

TEST(a_timer_is_replaced_and_a_decision_joins_the_others)
{
    write_staging("<function name='fnYes' type='decision'>SELECT 1</function>"
                  "<lu name='Customer' sourceAvailable='false' decision='fn&#89;es'>" ROOT
                  "</table><localTable name='sums' decision='" GATE "'><column name='n'/>"
                  "<population interval='1m' name='p'>SELECT id AS n FROM customer</population>"
                  "</localTable></lu>");
    CHECK(EXIT_DONE, "--fix", "--strict");
    expect_contains(read_file("staging.xml", NULL), "decision='fnYes " GATE "'>");
    expect_contains(read_file("staging.xml", NULL), "<population name='p' sync='change'>");
}

TEST(what_is_waived_or_does_not_parse_is_left_alone)
{
    write_staging("<!-- waive source-decision: no source -->"
                  "<lu name='Customer' sourceAvailable='false'>" ROOT "</table></lu>");
    CHECK(EXIT_DONE, "--fix-all");
    expect_lacks(read_file("staging.xml", NULL), GATE);
    write_file("staging.xml", "<staging><lu name='Customer'>");
    CHECK(EXIT_USAGE, "--fix-all");
    expect_text(read_file("staging.xml", NULL), "<staging><lu name='Customer'>");
}
