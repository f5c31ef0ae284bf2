#include "base/log.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "draft/draft.h"

#include <errno.h>
#include <unistd.h>

static const char *const decimal_forms[] = {"base64", "digits", NULL};

static const struct option_set init_options = {
    OPTION_SET({"root", "TABLE", OPTION_TEXT, offsetof(struct draft_settings, root),
                .help = "the table that has one row for each entity"},
               {"connection", "NAME", OPTION_TEXT, offsetof(struct draft_settings, connection),
                .help = "which of the config file's [connections] (default: source)"},
               {"decimals", "FORM", OPTION_CHOICE, offsetof(struct draft_settings, decimals),
                .help = "in messages: base64 (default, as Debezium's is) or digits",
                .words = decimal_forms}),
    .size = sizeof(struct draft_settings),
    .defaults = &(struct draft_settings){.connection = "source"}};

static bool write_new_file(const char *path, struct slice text, struct error *error)
{
    FILE *file = fopen(path, "wxe");
    if (!file)
        return FAIL_USAGE(error, "%s: %s", path,
                          errno == EEXIST ? "it exists, and is left as it is; give --staging "
                                            "another name, or - for standard output"
                                          : strerror(errno));
    bool written = fwrite(text.data, 1, text.size, file) == text.size;
    if (fclose(file) == 0 && written)
        return true;
    error_set(error, STATUS_FAILED, "%s: %s", path, strerror(errno));
    unlink(path);
    return false;
}

static void deliver(const char *path, struct slice text, size_t tables, struct error *error)
{
    if (strcmp(path, "-") == 0)
        fwrite(text.data, 1, text.size, stdout);
    else if (write_new_file(path, text, error))
        log_write(
            LEVEL_NOTE,
            "wrote %s, with %zu table%s; see its tree with: iidfinder check --graph --staging %s",
            path, tables, terminal_plural((int64_t)tables), path);
    if (error->status == STATUS_OK)
        log_write(LEVEL_NOTE, "with Debezium, set skipped.operations=none on the connector and "
                              "replace.null.with.default=false on its converter");
}

static void init(const struct settings *settings, struct error *error)
{
    const struct draft_settings *draft = settings_of(settings, &init_options);
    if (!draft->root) {
        error_set(error, STATUS_USAGE, "init needs --root TABLE, such as --root customer");
        return;
    }
    struct odbc *odbc = connections_open(&settings->engine.connections, draft->connection,
                                         settings->engine.environment, error);
    if (!odbc)
        return;
    struct buffer text = {0};
    size_t tables = 0;
    if (draft_write(odbc, draft, &text, &tables, error))
        deliver(settings->staging ? settings->staging : "staging.xml", buffer_slice(&text), tables,
                error);
    buffer_free(&text);
    odbc_free(odbc);
}

const struct command init_command = {
    .name = "init",
    .usage = "--config FILE --root TABLE [--staging FILE]",
    .summary = "Write a staging.xml from a database's keys",
    .details =
        "Follows foreign keys from the root, and declares each column's type. It writes\n"
        "staging.xml unless --staging names another file, and never overwrites one. The config\n"
        "file names the database:\n\n"
        "  [connections]\n"
        "  source = Driver=PostgreSQL "
        "Unicode;Server=db;Database=shop;Uid=reader;Pwd=${PASSWORD}\n\n"
        "Examples:\n"
        "  iidfinder init --config iidfinder.ini --root customer\n"
        "  iidfinder init --config iidfinder.ini --root sales.account --staging -\n",
    .options = OPTIONS(&init_options, &staging_options, &source_options),
    .run = init,
};
