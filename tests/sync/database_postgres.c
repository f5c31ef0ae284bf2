#include "database.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char database_lock_sql[] = "BEGIN; LOCK TABLE customer;\n\\! touch locked\n";

static char name[64];

static const char *setting(const char *variable)
{
    if (!getenv("IIDFINDER_TEST_POSTGRES") || !getenv(variable))
        fail_with("there is no PostgreSQL; run this through `scripts/test sources`");
    return getenv(variable);
}

static const char *connection_to(const char *database)
{
    return format(
        "Driver=PostgreSQL Unicode;Server=%s;Port=%s;Database=%s;Uid=%s;Pwd=${PGPASSWORD}",
        setting("PGHOST"), setting("PGPORT"), database, setting("PGUSER"));
}

const char *database_create(void)
{
    static int serial;
    snprintf(name, sizeof name, "shop_%d_%d", (int)getpid(), ++serial);
    const char *connection = connection_to(name);
    expect_exit(process_finish(process_start("createdb", WORDS(name))), EXIT_DONE);
    return connection;
}

const char *database_unreachable(void)
{
    return connection_to("missing");
}

process *database_client(void)
{
    return process_start("psql", WORDS("--no-psqlrc", "--quiet", "--tuples-only", "--no-align",
                                       "--set=ON_ERROR_STOP=1", name));
}
