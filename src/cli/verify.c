#include "base/log.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "verify/membership.h"
#include "verify/source.h"

static const struct option_set verify_options = {
    OPTION_SET({"source", NULL, OPTION_SWITCH, .help = "also compare with the source database"}),
    .size = sizeof(bool)};

static void print_report(const struct settings *settings, const struct verify_report *report)
{
    LIST_EACH (name, report->uncompared)
        log_write(LEVEL_WARNING, "%s stands for several tables, and was not compared", *name);
    if (settings->json) {
        struct buffer json = {0};
        verify_report_write_json(report, &json);
        terminal_print_json(buffer_slice(&json));
        buffer_free(&json);
    } else if (report->differences.count) {
        verify_report_print(report, stdout);
    } else {
        printf("no differences in %s row%s, as of commit %s\n", terminal_number(report->rows).text,
               terminal_plural(report->rows), terminal_number(report->commit).text);
    }
    fflush(stdout);
}

static void verify(const struct settings *settings, struct error *error)
{
    const bool *with_source = settings_of(settings, &verify_options);
    struct store *store = store_open_reader(settings->store, error);
    if (!store)
        return;
    struct verify_report report = {0};
    db_execute(&store->db, "PRAGMA temp_store = FILE; PRAGMA temp.cache_size = -32768");
    store_begin_read(store);
    bool is_sound = verify_file(store, &report);
    if (is_sound)
        verify_membership(store, &report);
    bool is_damaged = report.differences.count > 0;
    if (is_sound && *with_source)
        verify_source(store, &settings->engine.connections, settings->engine.environment, &report,
                      error);
    if ((!is_sound || db_ok(&store->db, error)) && error->status == STATUS_OK)
        print_report(settings, &report);
    int64_t total = verify_report_total(&report);
    if (total)
        error_set(error, STATUS_FAILED, "%s difference%s; %s", terminal_number(total).text,
                  terminal_plural(total),
                  is_damaged ? "the store is damaged: restore a backup, or build a new one"
                             : "changes that are still on their way count too, so look again once "
                               "the consumer has caught up");
    verify_report_free(&report);
    store_close(store);
}

const struct command verify_command = {
    .name = "verify",
    .usage = "--store DIR [--source] [--json]",
    .summary = "Check that every row is in the right instances",
    .details = "Checks the file, works out all membership again from the stored rows, and reports\n"
               "where the store differs. It reads one snapshot, so run may go on. Any difference\n"
               "gives exit status 1.\n\n"
               "Examples:\n"
               "  iidfinder verify --store store\n"
               "  iidfinder verify --config iidfinder.ini --source --json\n",
    .options = OPTIONS(&store_options, &verify_options, &source_options, &json_options),
    .needs_store = true,
    .run = verify,
};
