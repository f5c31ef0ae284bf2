/* The commands that write a file or make a store of one: export, backup and restore. */
#include "repair/backup.h"
#include "base/log.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "repair/export.h"

static void export(const struct settings *settings, struct error *error)
{
    char *const *operands = settings->operands.items;
    struct store *store = store_open_reader(settings->store, error);
    int64_t rows = 0;
    if (store && export_instance(store, operands[0], operands[1], operands[2], &rows, error))
        log_write(LEVEL_NOTE, "wrote %s row%s to %s", terminal_number(rows).text,
                  terminal_plural(rows), operands[2]);
    store_close(store);
}

const struct command export_command = {
    .name = "export",
    .usage = "--store DIR LU IID FILE",
    .summary = "Write one instance as a SQLite file of its own",
    .details =
        "It has a plain table for each of the LU's tables and local tables, as of one commit.\n"
        "FILE must not exist, and is private to its owner.\n\n"
        "Examples:\n"
        "  iidfinder export --store store Customer 7 customer-7.db\n",
    .options = OPTIONS(&store_options),
    .needs_store = true,
    .least_operands = 3,
    .most_operands = 3,
    .run = export,
};

static struct backup backup_of(const struct settings *settings)
{
    return (struct backup){.folder = settings->store,
                           .path = settings->operands.items[0],
                           .stop = terminal_catch_stop()};
}

static void back_up(const struct settings *settings, struct error *error)
{
    struct backup backup = backup_of(settings);
    if (backup_write(&backup, error))
        log_write(LEVEL_NOTE, "wrote %s: %s bytes, as of commit %s", backup.path,
                  terminal_number(backup.bytes).text, terminal_number(backup.commit).text);
}

const struct command backup_command = {
    .name = "backup",
    .usage = "--store DIR FILE",
    .summary = "Copy a store to one file, even while it is being written",
    .details =
        "The copy is as of one commit, with its offsets and staging.xml. FILE must not exist.\n"
        "It appears only once it is whole and on disk, and is private to its owner.\n\n"
        "Examples:\n"
        "  iidfinder backup --store store backups/monday.db\n",
    .options = OPTIONS(&store_options),
    .needs_store = true,
    .least_operands = 1,
    .most_operands = 1,
    .run = back_up,
};

static void restore(const struct settings *settings, struct error *error)
{
    struct backup backup = backup_of(settings);
    if (backup_restore(&backup, error))
        log_write(LEVEL_NOTE, "restored %s as of commit %s; run goes on from its offsets",
                  backup.folder, terminal_number(backup.commit).text);
}

const struct command restore_command = {
    .name = "restore",
    .usage = "--store DIR FILE",
    .summary = "Make a store from a backup",
    .details = "DIR must hold no store; move the old one aside first. The backup's structure is\n"
               "checked. Then run goes on from its offsets, if Kafka still has them.\n\n"
               "Examples:\n"
               "  iidfinder restore --store store backups/monday.db\n",
    .options = OPTIONS(&store_options),
    .needs_store = true,
    .least_operands = 1,
    .most_operands = 1,
    .run = restore,
};
