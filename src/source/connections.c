#include "source/connections.h"

enum {
    TIMEOUT_MS = 10 * 60 * 1000
};

const struct connection_setting *connections_find(const struct connection_settings *settings,
                                                  const char *name, const char *environment)
{
    const struct connection_setting *found = NULL;
    LIST_EACH (setting, settings->all)
        if (strcasecmp(setting->name, name) == 0 &&
            (setting->environment ? strcmp(setting->environment, environment) == 0 : !found))
            found = setting;
    return found;
}

struct odbc *connections_open(const struct connection_settings *settings, const char *name,
                              const char *environment, struct error *error)
{
    const struct connection_setting *setting =
        connections_find(settings, name, environment ? environment : "production");
    if (!setting) {
        error_set(error, STATUS_USAGE,
                  "connection %s is not set up; give --config a file that has it under "
                  "[connections], as in: %s = Driver=PostgreSQL Unicode;Server=db;Database=shop",
                  name, name);
        return NULL;
    }
    if (!setting->string) {
        error_set(error, STATUS_USAGE, "%s", setting->problem);
        return NULL;
    }
    struct odbc *odbc = odbc_new(setting->string);
    const char *problem = odbc_connect(odbc, TIMEOUT_MS);
    if (!problem)
        return odbc;
    error_set(error, STATUS_FAILED, "connection %s: %s", name, problem);
    odbc_free(odbc);
    return NULL;
}

const char *connections_name_for(const struct staging *staging, const struct source *source)
{
    return (source->tables.count ? source->tables.items[0]->lu : staging->lus.items[0])->connection;
}
