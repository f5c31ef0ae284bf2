#include "cli/command.h"
#include "cli/ingest.h"
#include "cli/rules_settings.h"
#include "cli/serve.h"
#include "feed/feed.h"
#include "input/kafka_topics.h"

static const struct option_set run_options = {
    OPTION_SET({"group", "NAME", OPTION_TEXT, SETTING(kafka.group),
                .help = "the consumer group that lag tools see (default: iidfinder)"},
               {"until-end", NULL, OPTION_SWITCH, SETTING(kafka.until_end),
                .help = "stop at the topics' present end"},
               {"accept-gap", NULL, OPTION_SWITCH, SETTING(kafka.accept_gap),
                .help = "go on although messages were lost or a topic re-created"})};

static bool check_feed(const struct settings *settings, const struct staging *staging,
                       struct error *error)
{
    const struct feed_settings *feed = settings_of(settings, &feed_options);
    struct topic_search inputs = {.staging = staging, .topics = settings->kafka.topics};
    if (!feed->topic)
        return !feed->failover || FAIL_USAGE(error, "--failover needs --feed");
    return !kafka_topics_want(&inputs, feed->topic) ||
           FAIL_USAGE(error,
                      "--feed %s would also be read as a table's topic; give it another name",
                      feed->topic);
}

static struct input *open_kafka(const void *context, struct engine *engine, struct error *error)
{
    const struct settings *settings = context;
    if (!check_feed(settings, engine->staging, error))
        return NULL;
    return kafka_open(&settings->kafka, engine->staging, &engine->offsets, error);
}

static void run(const struct settings *settings, struct error *error)
{
    ingest(settings, open_kafka, settings, settings->kafka.until_end, error);
}

const struct command run_command = {
    .name = "run",
    .usage = "--staging FILE --store DIR --brokers HOSTS",
    .summary = "Consume changes from Kafka into a store",
    .details =
        "A new store starts at the earliest offset; any other goes on from its last commit.\n"
        "SIGTERM or Ctrl-C commits what has been read and stops.\n\n"
        "Examples:\n"
        "  iidfinder run --staging staging.xml --store store --brokers localhost:9092\n"
        "  iidfinder run --config iidfinder.ini --until-end\n",
    .options =
        OPTIONS(&staging_options, &store_options, &kafka_options, &run_options, &engine_options,
                &registry_options, &rules_options, &source_options, &listen_options, &feed_options),
    .needs_staging = true,
    .needs_store = true,
    .run = run,
};
