/* SQL that names tables by their ids, and so is put together as it is needed. */
#include "migrate/migration.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static char *format_text(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    return text;
}

#define FORMATTED(text, format)                                                                    \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    char *(text) = format_text(format, arguments);                                                 \
    va_end(arguments)

void migration_execute(struct migration *migration, const char *format, ...)
{
    FORMATTED(sql, format);
    db_execute(migration->db, sql);
    free(sql);
}

int64_t migration_ask(struct migration *migration, const char *format, ...)
{
    FORMATTED(sql, format);
    sqlite3_stmt *query = db_prepare(migration->db, sql);
    int64_t answer = db_integer(migration->db, query);
    sqlite3_finalize(query);
    free(sql);
    return answer;
}

void migration_drop(struct migration *migration, int64_t count, const char *format, ...)
{
    FORMATTED(what, format);
    if (count && !migration->settings->drop)
        error_set(&migration->db->error, STATUS_USAGE,
                  "this would drop %s (%" PRId64 "); nothing was changed. Add --drop to allow it",
                  what, count);
    free(what);
}
