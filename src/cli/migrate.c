#include "migrate/migrate.h"
#include "base/log.h"
#include "cli/command.h"

#define OWN(member) offsetof(struct migrate_settings, member)

static const struct option_set migrate_options = {
    OPTION_SET(
        {"dry-run", NULL, OPTION_SWITCH, OWN(dry_run), .help = "show the plan, and change nothing"},
        {"drop", NULL, OPTION_SWITCH, OWN(drop),
         .help = "allow stored rows and values to be dropped"},
        {"rename", "TABLE.OLD=NEW,...", OPTION_TEXT, OWN(rename),
         .help = "move a column's stored values to its new name"},
        {"no-reread", NULL, OPTION_SWITCH, OWN(no_reread),
         .help = "convert stored rows without reading their topic again"}),
    .size = sizeof(struct migrate_settings)};

static void run_migrate(const struct settings *settings, struct error *error)
{
    const struct migrate_settings *own = settings_of(settings, &migrate_options);
    struct buffer plan = {0};
    struct staging *staging = settings_load_staging(settings, error);
    bool done = staging && migrate(settings->store, staging, own, &plan, error);
    for (char *rest = (char *)buffer_text(&plan), *line; *rest && (line = strsep(&rest, "\n"));) {
        log_make_printable(line);
        puts(line);
    }
    fflush(stdout);
    if (done)
        log_write(LEVEL_NOTE,
                  !plan.size ? "the store already fits %s"
                  : own->dry_run
                      ? "nothing was changed; without --dry-run, the store is made to fit %s"
                      : "the store now fits %s; go on with run or replay",
                  settings->staging);
    buffer_free(&plan);
    staging_free(staging);
}

const struct command migrate_command = {
    .name = "migrate",
    .usage = "--staging FILE --store DIR [--dry-run]",
    .summary = "Make a store fit a changed staging.xml",
    .details =
        "It prints its plan and applies it in one transaction. Stop the consumer for it; readers\n"
        "go on, and --dry-run works at any time. The next run or replay back-fills new tables.\n\n"
        "Examples:\n"
        "  iidfinder migrate --staging staging.xml --store store --dry-run\n"
        "  iidfinder migrate --config iidfinder.ini --rename orders.client_id=customer_id\n",
    .options = OPTIONS(&staging_options, &store_options, &migrate_options),
    .needs_staging = true,
    .needs_store = true,
    .run = run_migrate,
};
