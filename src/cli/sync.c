#include "cli/command.h"
#include "cli/request.h"

static const struct option_set sync_options = {
    OPTION_SET({"all", NULL, OPTION_SWITCH, .help = "every instance of the LU"}),
    .size = sizeof(bool)};

static void sync_instances(const struct settings *settings, struct error *error)
{
    size_t count = settings->operands.count - 1;
    const bool *all = settings_of(settings, &sync_options);
    if (*all == (count > 0))
        error_set(error, STATUS_USAGE, "give either some IIDs or --all");
    else
        request_sync(settings, settings->operands.items[0], settings->operands.items + 1, count,
                     error);
}

const struct command sync_command = {
    .name = "sync",
    .usage = "--store DIR LU (IID... | --all)",
    .summary = "Run the work that is due for some instances, now",
    .details =
        "A running consumer does the work, with its own staging and settings. Without one, this\n"
        "does, with the store's staging unless --staging is given. It returns when done.\n\n"
        "Examples:\n"
        "  iidfinder sync --store store Customer 7 8\n"
        "  iidfinder sync --config iidfinder.ini Customer --all --mode force\n",
    .options = OPTIONS(&staging_options, &store_options, &source_options, &sync_options,
                       &sync_mode_options),
    .needs_store = true,
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = sync_instances,
};
