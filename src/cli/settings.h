/* Every setting, and the one table that defines its flag, its config key and its help. */
#pragma once

#include "engine/engine.h"
#include "input/kafka.h"
#include "input/until.h"

#include <stdio.h>

struct settings {
    const char *config, *staging, *store, *topic, *output;
    struct engine_settings engine;
    struct kafka_settings kafka;
    struct until until;
    int64_t since;
    enum sync_mode mode;
    bool follow, json, all, sync, quiet, help;

    LIST(char *) operands;
    struct arena arena;
};

/* Commands say which groups of settings they take. */
enum setting_group {
    TAKES_STAGING = 1 << 0,
    TAKES_STORE = 1 << 1,
    TAKES_KAFKA = 1 << 2,
    TAKES_ENGINE = 1 << 3,
    FOR_RUN = 1 << 4,
    FOR_REPLAY = 1 << 5,
    FOR_CAPTURE = 1 << 6,
    FOR_STATUS = 1 << 7,
    FOR_AFFECTED = 1 << 8,
    FOR_ALL = 1 << 9,
    TAKES_SOURCES = 1 << 10,
    TAKES_MODE = 1 << 11,
    FOR_SYNC = 1 << 12,
    FOR_GET = 1 << 13,
};

/* Reads the arguments that follow the command's name, and any config file. Flags win. `settings`
 * starts zeroed, and needs settings_free even if this fails. */
bool settings_read(struct settings *settings, const char *command, unsigned groups, int count,
                   char **arguments, struct error *error);
void settings_free(struct settings *settings);
void settings_print_help(unsigned groups, FILE *file);
