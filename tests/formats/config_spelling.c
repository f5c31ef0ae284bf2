/* The config file as people type and save it. */
#include "scenario.h"

TEST(case_and_no_break_spaces_do_not_matter)
{
    open_shop();
    INSERT("orders", "id:10");
    write_file("my.ini", "STAGING =\xc2\xa0staging.xml\r\nStore = store\r\non-error = STOP\r\n");
    IIDFINDER(EXIT_FAILED, "replay", "--config=my.ini", write_capture("capture.jsonl"));
    expect_total("instances", 2);
}

TEST(lines_that_end_in_cr_alone_are_refused)
{
    write_file("my.ini", "[iidfinder]\ron-error = stop\r");
    outcome result = IIDFINDER(EXIT_USAGE, "replay", ON_STORE, "--config=my.ini", "-");
    expect_contains(result.errors, "my.ini:1: lines end in CR alone");
}
