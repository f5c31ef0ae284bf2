#include "cli/settings.h"

#include "base/duration.h"
#include "base/file.h"
#include "base/number.h"
#include "base/spelling.h"
#include "cli/config_file.h"

#include <stddef.h>

enum setting_kind {
    SWITCH,
    TEXT,
    PATH,
    NUMBER,
    DURATION,
    UNTIL,
    ERROR_POLICY,
    SYNC_MODE,
    PROPERTY,
};

#define AT(member) offsetof(struct settings, member)

static const struct setting {
    const char *name, *argument;
    enum setting_kind kind;
    unsigned group;
    size_t place;
    const char *help;
    int64_t least, most;
} table[] = {
    {"staging", "FILE", PATH, TAKES_STAGING, AT(staging), "the LUs and their tables", 0, 0},
    {"store", "DIR", PATH, TAKES_STORE, AT(store), "the store's folder", 0, 0},
    {"brokers", "HOSTS", TEXT, TAKES_KAFKA, AT(kafka.brokers), "HOST:PORT, separated by commas", 0,
     0},
    {"topics", "NAMES", TEXT, TAKES_KAFKA, AT(kafka.topics),
     "topics to read (default: those named after the tables)", 0, 0},
    {"kafka", "NAME=VALUE", PROPERTY, TAKES_KAFKA, 0, "a librdkafka property; also -X", 0, 0},
    {"group", "NAME", TEXT, FOR_RUN, AT(kafka.group),
     "the consumer group that lag tools see (default: iidfinder)", 0, 0},
    {"until-end", NULL, SWITCH, FOR_RUN, AT(kafka.until_end), "stop at the topics' present end", 0,
     0},
    {"accept-gap", NULL, SWITCH, FOR_RUN, AT(kafka.accept_gap),
     "go on although messages were lost or a topic re-created", 0, 0},
    {"topic", "NAME", TEXT, FOR_REPLAY, AT(topic), "the topic of lines that do not name one", 0, 0},
    {"until", "OFFSET|TIME", UNTIL, FOR_REPLAY, AT(until), "apply nothing later than that", 0, 0},
    {"on-error", "POLICY", ERROR_POLICY, TAKES_ENGINE, AT(engine.stop_on_error),
     "dead-letter (default) or stop, at a bad message", 0, 0},
    {"max-message-mb", "N", NUMBER, TAKES_ENGINE, AT(engine.max_message_mb),
     "a larger message is a dead letter (default: 32)", 1, 128},
    {"batch-mb", "N", NUMBER, TAKES_ENGINE, AT(engine.batch_mb),
     "memory for each of two batches, when behind (default: 64)", 1, 65536},
    {"batch-messages", "N", NUMBER, TAKES_ENGINE, AT(engine.batch_messages),
     "the most messages in one commit (default: 0, no limit)", 0, INT64_MAX},
    {"remember-deletes", "TIME", DURATION, TAKES_ENGINE, AT(engine.remember_deletes_ms),
     "how long a deleted key resists older changes (default: 7d)", 0, 0},
    {"sync-mode", "MODE", SYNC_MODE, TAKES_ENGINE, AT(engine.sync_mode),
     "on (default), off or force", 0, 0},
    {"environment", "NAME", TEXT, TAKES_SOURCES, AT(engine.environment),
     "picks globals and connections (default: as last time, or production)", 0, 0},
    {"sync", NULL, SWITCH, FOR_GET, AT(sync), "sync the instance first", 0, 0},
    {"all", NULL, SWITCH, FOR_SYNC, AT(all), "every instance of the LU", 0, 0},
    {"mode", "MODE", SYNC_MODE, TAKES_MODE, AT(mode),
     "on (default), off, or force to run all that decisions allow", 0, 0},
    {"output", "FILE", PATH, FOR_CAPTURE, AT(output), "where to write (default: standard output)",
     0, 0},
    {"follow", NULL, SWITCH, FOR_CAPTURE, AT(follow), "go on past the present end, until stopped",
     0, 0},
    {"json", NULL, SWITCH, FOR_STATUS, AT(json), "print JSON", 0, 0},
    {"since", "COMMIT", NUMBER, FOR_AFFECTED, AT(since), "only what later commits affected", 0,
     INT64_MAX},
    {"config", "FILE", PATH, FOR_ALL, AT(config), "read settings from FILE; flags win", 0, 0},
    {"quiet", NULL, SWITCH, FOR_ALL, AT(quiet), "print only warnings and errors", 0, 0},
    {"help", NULL, SWITCH, FOR_ALL, AT(help), "show this help", 0, 0},
};

static const struct setting *find_setting(unsigned groups, struct spelling *spelling)
{
    for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++) {
        if (!(setting->group & (groups | FOR_ALL)))
            continue;
        if (strcasecmp(setting->name, spelling->typed) == 0)
            return setting;
        spelling_offer(spelling, setting->name);
    }
    return NULL;
}

static bool parse_switch(const char *text, bool *value)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t index = 0; index < COUNT_OF(words); index++) {
        if (strcasecmp(text, words[index]) == 0) {
            *value = index % 2;
            return true;
        }
    }
    return false;
}

static bool add_property(struct settings *settings, const char *text, const char *place)
{
    const char *equals = strchr(text, '=');
    if (!equals)
        return false;
    struct slice name = arena_copy(&settings->arena, (struct slice){text, (size_t)(equals - text)});
    LIST_ADD(settings->kafka.properties, (struct kafka_property){name.data, equals + 1, place});
    return true;
}

/* NULL, or what the value should have been. */
static const char *assign(struct settings *settings, const struct setting *setting,
                          const char *text)
{
    void *target = (char *)settings + setting->place;
    int64_t *number = target;
    switch (setting->kind) {
    case SWITCH:
        return parse_switch(text, target) ? NULL : "true or false";
    case TEXT:
    case PATH:
        *(const char **)target = text;
        return *text ? NULL : "given a value";
    case NUMBER:
        if (number_parse_integer(slice_of(text), number) && *number >= setting->least &&
            *number <= setting->most)
            return NULL;
        return setting->most == INT64_MAX
                   ? "a whole number"
                   : arena_format(&settings->arena, "a whole number from %lld to %lld",
                                  (long long)setting->least, (long long)setting->most);
    case DURATION:
        return duration_parse(text, number) ? NULL : DURATION_FORM;
    case UNTIL:
        return until_parse(text, target) ? NULL : UNTIL_FORM;
    case ERROR_POLICY:
        *(bool *)target = strcasecmp(text, "stop") == 0;
        return *(bool *)target || strcasecmp(text, "dead-letter") == 0 ? NULL
                                                                       : "dead-letter or stop";
    case SYNC_MODE:
        for (enum sync_mode mode = SYNC_ON; mode <= SYNC_FORCE; mode++)
            if (strcasecmp(text, sync_mode_names[*(enum sync_mode *)target = mode]) == 0)
                return NULL;
        return "on, off or force";
    case PROPERTY:
        return add_property(settings, text, "-X") ? NULL : "NAME=VALUE";
    }
    return NULL;
}

static bool read_flag(struct settings *settings, const char *command, unsigned groups, char ***next,
                      char **end, struct error *error)
{
    const char *flag = *(*next)++;
    const char *value = NULL;
    struct spelling spelling = {.typed = flag};
    if (strncmp(flag, "-X", 2) == 0) {
        spelling.typed = "kafka";
        value = flag[2] ? flag + 2 : NULL;
    } else if (strcmp(flag, "-h") == 0) {
        spelling.typed = "help";
    } else if (flag[1] == '-') {
        struct slice name = {flag + 2, strcspn(flag + 2, "=")};
        spelling.typed = arena_copy(&settings->arena, name).data;
        value = name.data[name.size] ? name.data + name.size + 1 : NULL;
    }
    const struct setting *setting = find_setting(groups, &spelling);
    if (!setting)
        return FAIL_USAGE(error, "%s has no option %.*s; did you mean --%s?", command,
                          (int)strcspn(flag, "="), flag, spelling.nearest);
    if (!value && setting->kind != SWITCH && *next < end && strncmp(**next, "--", 2) != 0)
        value = *(*next)++;
    const char *wanted = assign(settings, setting,
                                value                     ? value
                                : setting->kind == SWITCH ? "true"
                                                          : "");
    return !wanted || FAIL_USAGE(error, "--%s must be %s", setting->name, wanted);
}

static bool read_flags(struct settings *settings, const char *command, unsigned groups, char **next,
                       char **end, struct error *error)
{
    settings->operands.count = 0;
    for (bool takes_flags = true; next < end;) {
        const char *argument = *next;
        bool is_negative_iid = argument[0] == '-' && argument[1] >= '0' && argument[1] <= '9';
        if (!takes_flags || argument[0] != '-' || !argument[1] || is_negative_iid) {
            LIST_ADD(settings->operands, *next++);
        } else if (strcmp(argument, "--") == 0) {
            takes_flags = false;
            next++;
        } else if (!read_flag(settings, command, groups, &next, end, error)) {
            return false;
        }
    }
    return true;
}

struct config_reading {
    struct settings *settings;
    unsigned groups;
};

/* Another environment's secrets need not be set, so a missing one counts only on use. */
static bool read_connection(const struct config_reading *reading, const struct config_entry *entry,
                            const char *environment)
{
    struct settings *settings = reading->settings;
    struct error problem = {0};
    if (!(reading->groups & TAKES_SOURCES))
        return true;
    const char *string = config_expand(entry, &settings->arena, &problem);
    LIST_ADD(
        settings->engine.connections.all,
        (struct connection_setting){entry->name, environment, string,
                                    arena_copy(&settings->arena, slice_of(problem.message)).data});
    return true;
}

/* One file serves all commands, and each takes from it only what it uses. So `get` does not need
 * the environment that holds Kafka's secrets. */
static bool read_config_entry(void *context, const struct config_entry *entry, struct error *error)
{
    const struct config_reading *reading = context;
    struct settings *settings = reading->settings;
    if (strcasecmp(entry->section, "kafka") == 0) {
        if (!(reading->groups & TAKES_KAFKA))
            return true;
        const char *value = config_expand(entry, &settings->arena, error);
        LIST_ADD(settings->kafka.properties,
                 (struct kafka_property){entry->name, value, entry->place});
        return value != NULL;
    }
    const char *environment = strchr(entry->section, '.');
    if (slice_equal_folded((struct slice){entry->section, strcspn(entry->section, ".")},
                           slice_of("connections")))
        return read_connection(reading, entry, environment ? environment + 1 : NULL);
    if (*entry->section && strcasecmp(entry->section, "iidfinder") != 0)
        return FAIL_USAGE(error,
                          "%s: there is no section [%s]; use [iidfinder], [kafka], [connections] "
                          "or [connections.ENVIRONMENT]",
                          entry->place, entry->section);
    struct spelling spelling = {.typed = entry->name};
    const struct setting *setting = find_setting(~0U, &spelling);
    if (!setting)
        return FAIL_USAGE(error, "%s: there is no setting \"%s\"; did you mean \"%s\"%s?",
                          entry->place, entry->name, spelling.nearest,
                          strchr(entry->name, '.') ? ", or to put it under [kafka]" : "");
    if (!(setting->group & (reading->groups | FOR_ALL)))
        return true;
    const char *value = config_expand(entry, &settings->arena, error);
    if (!value)
        return false;
    if (setting->kind == PATH)
        value = file_beside(entry->path, value, &settings->arena);
    const char *wanted = assign(settings, setting, value);
    return !wanted || FAIL_USAGE(error, "%s: %s must be %s", entry->place, setting->name, wanted);
}

bool settings_read(struct settings *settings, const char *command, unsigned groups, int count,
                   char **arguments, struct error *error)
{
    settings->engine = engine_defaults;
    if (!read_flags(settings, command, groups, arguments, arguments + count, error))
        return false;
    if (!settings->config || settings->help)
        return true;
    struct config_reading reading = {settings, groups};
    settings->kafka.properties.count = 0;
    return config_read(settings->config, &settings->arena, read_config_entry, &reading, error) &&
           read_flags(settings, command, groups, arguments, arguments + count, error);
}

void settings_free(struct settings *settings)
{
    free(settings->operands.items);
    free(settings->engine.connections.all.items);
    free(settings->kafka.properties.items);
    arena_free(&settings->arena);
}

void settings_print_help(unsigned groups, FILE *file)
{
    enum {
        FLAG_WIDTH = 23
    };
    for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++)
        if (setting->group & (groups | FOR_ALL))
            fprintf(file, "  --%s %-*s%s\n", setting->name, FLAG_WIDTH - (int)strlen(setting->name),
                    setting->argument ? setting->argument : "", setting->help);
}
