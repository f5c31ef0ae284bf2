#include "database.h"

const char database_lock_sql[] = "BEGIN EXCLUSIVE;\n.shell touch locked\n";

const char *database_create(void)
{
    write_file("source.db", "");
    return "Driver=SQLite3;Database=source.db;NoCreat=1";
}

const char *database_unreachable(void)
{
    return "Driver=SQLite3;Database=missing.db;NoCreat=1";
}

process *database_client(void)
{
    return process_start(
        "sqlite3", WORDS("-init", "/dev/null", "-bail", "-cmd", ".timeout 60000", "source.db"));
}
