#include "cli/command.h"
#include "cli/ingest.h"
#include "cli/rules_settings.h"
#include "input/files.h"

static const char *parse_until(const char *text, void *until, struct arena *arena)
{
    (void)arena;
    return until_parse(text, until) ? NULL : UNTIL_FORM;
}

static const struct option_set replay_options = {
    OPTION_SET({"topic", "NAME", OPTION_TEXT, offsetof(struct files_settings, topic),
                .help = "the topic of lines that do not name one"},
               {"until", "OFFSET|TIME", OPTION_CUSTOM, offsetof(struct files_settings, until),
                .help = "apply nothing later than that", .parse = parse_until}),
    .size = sizeof(struct files_settings)};

static struct input *open_files(const void *files, struct engine *engine, struct error *error)
{
    (void)error;
    struct files_settings settings = *(const struct files_settings *)files;
    settings.registry = engine->registry;
    return files_open(&settings, &engine->offsets);
}

static void run_replay(const struct settings *settings, struct error *error)
{
    struct capture_paths paths = {0};
    LIST_EACH (path, settings->operands)
        capture_paths_add(&paths, *path, error);
    struct files_settings files =
        *(const struct files_settings *)settings_of(settings, &replay_options);
    files.paths = &paths;
    /* Escapes can make a `kcat -J` line longer than its message. */
    files.max_parsed_bytes = (size_t)settings->engine.max_message_mb * MIB * 3;
    if (error->status == STATUS_OK)
        ingest(settings, open_files, &files, true, error);
    capture_paths_free(&paths);
}

const struct command replay_command = {
    .name = "replay",
    .usage = "--staging FILE --store DIR CAPTURE...",
    .summary = "Apply captured messages to a store",
    .details = "A capture is a file or folder saved by kcat, kafka-console-consumer, rpk or\n"
               "`iidfinder capture`, or bare message values; - is standard input.\n"
               "What a store has already applied is passed over, so a replay can be repeated.\n\n"
               "Examples:\n"
               "  iidfinder replay --staging staging.xml --store store shop.jsonl\n"
               "  iidfinder replay --config iidfinder.ini --until 2026-03-01T14:30Z captures/\n"
               "  zcat orders.jsonl.gz | iidfinder replay --config iidfinder.ini -\n",
    .options = OPTIONS(&staging_options, &store_options, &replay_options, &engine_options,
                       &registry_options, &rules_options, &source_options),
    .needs_staging = true,
    .needs_store = true,
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run_replay,
};
