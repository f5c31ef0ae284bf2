#include "worker/worker.h"
#include "cli/command.h"
#include "cli/serve.h"
#include "cli/terminal.h"

#include <ctype.h>

struct worker_flags {
    const char *feed, *group, *advertise;
};

#define OWN(member) offsetof(struct worker_flags, member)

static const struct option_set worker_options = {
    OPTION_SET({"feed", "TOPIC", OPTION_TEXT, OWN(feed), .help = "the topic of the finder's feed"},
               {"worker-group", "NAME", OPTION_TEXT, OWN(group),
                .help = "the workers' consumer group (default: TOPIC.workers)"},
               {"advertise", "URL", OPTION_TEXT, OWN(advertise),
                .help = "where other workers reach this one (default: from --listen)"}),
    .size = sizeof(struct worker_flags)};

/* Of the options for `run`, those that mean the same here. */
static const struct option_set shard_options = {
    OPTION_SET({"batch-mb", "N", OPTION_NUMBER, SETTING(engine.batch_mb),
                .help = "memory for the batches of all shards, when behind (default: 64)",
                .least = 1, .most = 65536},
               {"sync-mode", "MODE", OPTION_CHOICE, SETTING(engine.sync_mode),
                .help = "on (default), off or force", .words = sync_mode_names})};

/* It becomes part of a path, too. */
static bool check_feed(const char *topic, struct error *error)
{
    if (!topic || !*topic)
        return FAIL_USAGE(error, "worker needs --feed TOPIC, as the finder has it");
    for (const char *letter = topic; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr("._-", *letter))
            return FAIL_USAGE(error, "--feed must be a topic's name: letters, digits, . _ and -");
    return true;
}

/* NULL on failure. */
static const char *choose_url(const char *advertised, const struct server *server,
                              struct arena *arena, struct error *error)
{
    struct slice url = slice_of(advertised ? advertised : server ? server_url(server) : "");
    while (url.size && url.data[url.size - 1] == '/')
        url.size--;
    const char *text = arena_copy(arena, url).data;
    bool has_scheme =
        slice_starts_with(url, slice_of("http://")) || slice_starts_with(url, slice_of("https://"));
    if (advertised && !server)
        error_set(error, STATUS_USAGE, "--advertise needs --listen");
    else if (server && (!has_scheme || strpbrk(text, " @?#")))
        error_set(error, STATUS_USAGE, "--advertise must be a URL such as http://HOST:8470");
    else if (strstr(text, "//0.0.0.0") || strstr(text, "//[::]"))
        error_set(error, STATUS_USAGE,
                  "other workers cannot reach %s; give --advertise with this machine's name", text);
    return error->status == STATUS_OK ? text : NULL;
}

static void work(const struct settings *settings, struct error *error)
{
    const struct worker_flags *own = settings_of(settings, &worker_options);
    struct staging *staging =
        check_feed(own->feed, error) ? settings_load_for(settings, ROLE_SHARD, error) : NULL;
    if (!staging)
        return;
    struct arena arena = {0};
    const atomic_bool *stop = terminal_catch_stop();
    struct directory directory = {settings->store, own->feed, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct server *server = serve_if_asked(settings, directory_stores(&directory), error);
    struct worker_settings worker = {
        .kafka = &settings->kafka,
        .shard = {own->feed, staging, settings->engine},
        .group = own->group ? own->group : arena_format(&arena, "%s.workers", own->feed),
        .url = choose_url(own->advertise, server, &arena, error)};
    memset(&worker.shard.engine.connections, 0, sizeof worker.shard.engine.connections);
    if (worker.url)
        worker_run(&worker, &directory, stop, error);
    server_stop(server);
    directory_free(&directory);
    arena_free(&arena);
    staging_free(staging);
}

const struct command worker_command = {
    .name = "worker",
    .usage = "--staging FILE --store DIR --brokers HOSTS --feed TOPIC",
    .summary = "Keep, sync and serve a share of a finder's instances",
    .details = "Workers of one feed share its partitions, with a store for each under DIR.\n"
               "A request to any of them reaches the one that has the instance.\n\n"
               "Examples:\n"
               "  iidfinder run --config iidfinder.ini --feed shop.feed --workers\n"
               "  iidfinder worker --config iidfinder.ini --feed shop.feed --store shards "
               "--listen 8470\n",
    .options = OPTIONS(&staging_options, &store_options, &kafka_options, &worker_options,
                       &shard_options, &source_options, &listen_options),
    .needs_staging = true,
    .needs_store = true,
    .run = work,
};
