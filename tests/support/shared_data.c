#include "shared_data.h"

#include <stdlib.h>
#include <unistd.h>

const char *fixture_path(const char *name)
{
    const char *shared = getenv("IIDFINDER_SHARED");
    const char *path = format("%s/fixtures/%s", shared ? shared : "$IIDFINDER_SHARED", name);
    if (access(path, R_OK) != 0)
        fail_with("cannot read %s; set IIDFINDER_SHARED to the folder that holds fixtures/", path);
    return path;
}

void write_tpcc_staging(void)
{
    write_file("staging.xml", read_file(fixture_path("tpcc/staging.xml"), NULL));
}

void expect_tpcc_result(void)
{
    expect_text(query("SELECT _iid, w_ytd = 587462 FROM warehouse;"
                      "SELECT _iid, count(*) FROM district GROUP BY 1;"
                      "SELECT _iid, count(*) FROM customer GROUP BY 1;"
                      "SELECT _iid, count(*) FROM orders GROUP BY 1;"
                      "SELECT _iid, count(*) FROM neworder GROUP BY 1"),
                "1|1\n1|10\n1|110\n1|170\n1|90");
    expect_count("neworder", "orphans", 20);
}
