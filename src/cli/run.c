#include "cli/command.h"
#include "cli/ingest.h"

static struct input *open_kafka(const void *kafka, struct engine *engine, struct error *error)
{
    return kafka_open(kafka, engine->staging, &engine->offsets, error);
}

static void run(const struct settings *settings, struct error *error)
{
    ingest(settings, open_kafka, &settings->kafka, settings->kafka.until_end, error);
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
    .groups = TAKES_STAGING | TAKES_STORE | TAKES_KAFKA | TAKES_ENGINE | TAKES_SOURCES | FOR_RUN,
    .required = TAKES_STAGING | TAKES_STORE,
    .run = run,
};
