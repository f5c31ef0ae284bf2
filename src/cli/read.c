/* The commands that print instances: get, dump and affected. */
#include "cli/command.h"
#include "cli/request.h"
#include "cli/terminal.h"
#include "query/instances.h"

static const struct option_set get_options = {
    OPTION_SET({"sync", NULL, OPTION_SWITCH, .help = "sync the instance first"}),
    .size = sizeof(bool)};

static void get(const struct settings *settings, struct error *error)
{
    char *const *operands = settings->operands.items;
    const bool *syncs = settings_of(settings, &get_options);
    if (*syncs && !request_sync(settings, operands[0], operands + 1, 1, error))
        return;
    struct store *store = store_open_reader(settings->store, error);
    struct instances *instances = store ? instances_open(store) : NULL;
    struct buffer json = {0};
    if (instances && instances_get(instances, operands[0], operands[1], &json, error))
        terminal_print_json(buffer_slice(&json));
    buffer_free(&json);
    instances_close(instances);
    store_close(store);
}

const struct command get_command = {
    .name = "get",
    .usage = "--store DIR LU IID",
    .summary = "Print one instance as JSON",
    .details = "It is the root row, with each child table as an array of rows in key order.\n"
               "The parts of a composite IID are joined by colons.\n\n"
               "Examples:\n"
               "  iidfinder get --store store Customer 7\n"
               "  iidfinder get --store store District 1:4 | jq .orders\n"
               "  iidfinder get --config iidfinder.ini --sync Customer 7\n",
    .options = OPTIONS(&staging_options, &store_options, &source_options, &get_options,
                       &sync_mode_options),
    .needs_store = true,
    .least_operands = 2,
    .most_operands = 2,
    .run = get,
};

static void dump(const struct settings *settings, struct error *error)
{
    struct store *store = store_open_reader(settings->store, error);
    struct instances *instances = store ? instances_open(store) : NULL;
    if (instances)
        instances_dump(instances, stdout, error);
    instances_close(instances);
    store_close(store);
}

const struct command dump_command = {
    .name = "dump",
    .usage = "--store DIR",
    .summary = "Print every row of every instance, a line of JSON each",
    .details = "All lines are as of one commit.\n\n"
               "Examples:\n"
               "  iidfinder dump --store store | jq 'select(.table == \"orders\") | .row'\n",
    .options = OPTIONS(&store_options),
    .needs_store = true,
    .run = dump,
};

static bool records_affected(const struct staging *staging, struct error *error)
{
    LIST_EACH (lu, staging->lus)
        if ((*lu)->record_affected)
            return true;
    return FAIL_USAGE(error, "no LU records this; set recordAffected=\"true\" on an <lu>");
}

static const struct option_set affected_options = {
    OPTION_SET({"since", "COMMIT", OPTION_NUMBER, .help = "only what later commits affected",
                .most = INT64_MAX}),
    .size = sizeof(int64_t)};

static void affected(const struct settings *settings, struct error *error)
{
    const int64_t *since = settings_of(settings, &affected_options);
    struct store *store = store_open_reader(settings->store, error);
    if (store && records_affected(store->staging, error))
        instances_list_affected(store, *since, stdout, error);
    store_close(store);
}

const struct command affected_command = {
    .name = "affected",
    .usage = "--store DIR [--since COMMIT]",
    .summary = "List the tables of instances whose rows have changed",
    .details = "It covers LUs with recordAffected=\"true\". Each line has the last commit that\n"
               "affected that table; pass the highest as --since to get only what is new.\n\n"
               "Examples:\n"
               "  iidfinder affected --store store --since 120\n",
    .options = OPTIONS(&store_options, &affected_options),
    .needs_store = true,
    .run = affected,
};
