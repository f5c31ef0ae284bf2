#include "cli/command.h"
#include "cli/ingest.h"
#include "input/files.h"

static struct files_settings files_of(const struct settings *settings)
{
    return (struct files_settings){
        .paths = settings->operands.items,
        .path_count = settings->operands.count,
        .topic = settings->topic,
        /* Escapes can make a `kcat -J` line longer than its message. */
        .max_parsed_bytes = (size_t)settings->engine.max_message_mb * MIB * 3,
    };
}

static struct input *open_files(const struct settings *settings, struct engine *engine,
                                struct error *error)
{
    (void)error;
    struct files_settings files = files_of(settings);
    return files_open(&files, &engine->offsets);
}

static void replay(const struct settings *settings, struct error *error)
{
    struct files_settings files = files_of(settings);
    if (files_check(&files, error))
        ingest(settings, open_files, true, error);
}

const struct command replay_command = {
    .name = "replay",
    .usage = "--staging FILE --store DIR CAPTURE...",
    .summary = "Apply captured messages to a store",
    .details =
        "A capture has a message value or a `kcat -J` record on each line; - is standard input.\n"
        "What a store has already applied is passed over, so a replay can be repeated.\n\n"
        "Examples:\n"
        "  iidfinder replay --staging staging.xml --store store shop.jsonl\n"
        "  zcat orders.jsonl.gz | iidfinder replay --config iidfinder.ini -\n",
    .groups = TAKES_STAGING | TAKES_STORE | TAKES_ENGINE | TAKES_SOURCES | FOR_REPLAY,
    .required = TAKES_STAGING | TAKES_STORE,
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = replay,
};
