#include "store/damage.h"

#include <sys/stat.h>

static int64_t size_of(struct db *db, const char *ending)
{
    struct stat status;
    return stat(arena_format(&db->arena, "%s%s", db->path, ending), &status) ? 0 : status.st_size;
}

/* A write that was cut short may leave part of a page, which the log or journal then makes good. */
static bool is_being_written(struct db *db)
{
    return size_of(db, "-wal") || size_of(db, "-journal");
}

static bool ends_within_a_page(struct db *db)
{
    int64_t page_bytes = db_integer(db, db_query(db, "PRAGMA page_size", ""));
    return page_bytes && !is_being_written(db) && size_of(db, "") % page_bytes &&
           !is_being_written(db);
}

bool damage_check_sizes(struct db *db, struct error *error)
{
    bool has_only_log = size_of(db, "-wal") && !size_of(db, "");
    return (!has_only_log && !ends_within_a_page(db)) ||
           FAIL(error,
                "%s is damaged: it has been cut short, or is not a database; restore the store "
                "from a backup, or build a new one",
                db->path);
}

bool damage_pages_are_sound(struct db *db)
{
    sqlite3_stmt *check = db_query(db, "PRAGMA quick_check(1)", "");
    bool is_sound = db_step(db, check) && strcmp(db_column_text(check, 0), "ok") == 0;
    sqlite3_reset(check);
    return is_sound;
}
