/* The commands. Each reports its outcome through `error`. */
#pragma once

#include "cli/settings.h"

struct command {
    const char *name;
    const char *usage;
    const char *summary;
    const char *details; /* and examples */
    unsigned groups;     /* of settings */
    unsigned required;   /* TAKES_STAGING and TAKES_STORE, if they must be given */
    size_t least_operands, most_operands;
    void (*run)(const struct settings *settings, struct error *error);
};

extern const struct command run_command, replay_command, get_command, dump_command, status_command,
    affected_command, sync_command, query_command, check_command, capture_command;
