#include "cli/command.h"
#include "cli/terminal.h"
#include "sync/program.h"

static void check(const struct settings *settings, struct error *error)
{
    struct staging *staging = staging_load(settings->staging, error);
    if (!staging || !program_check_all(staging, error)) {
        staging_free(staging);
        return;
    }
    LIST_EACH (table, staging->tables)
        if (!(*table)->stored && !table_link_is_in_key(*table))
            printf(
                "%s:%ld: heads-up: table \"%s\" has stored=\"false\", but its link is not part of "
                "its key. Its routing entries are kept all the same, because a delete or a "
                "partial update need not carry the link\n",
                staging->path, (*table)->line, (*table)->name);
    printf("%s is valid: %zu LU%s, %zu table%s\n", staging->path, staging->lus.count,
           terminal_plural((int64_t)staging->lus.count), staging->tables.count,
           terminal_plural((int64_t)staging->tables.count));
    staging_free(staging);
}

const struct command check_command = {
    .name = "check",
    .usage = "--staging FILE",
    .summary = "Validate a staging.xml",
    .details = "An error gives the line and the fix, and exit status 2.\n\n"
               "Examples:\n"
               "  iidfinder check --staging staging.xml\n",
    .options = OPTIONS(&staging_options),
    .needs_staging = true,
    .run = check,
};
