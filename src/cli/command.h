/* The commands. Each reports its outcome through `error`. */
#pragma once

#include "cli/settings.h"

#include <stdio.h>

struct command {
    const char *name;
    const char *usage;
    const char *summary;
    const char *details; /* and examples */
    const struct option_set *const *options;
    bool needs_staging, needs_store;
    size_t least_operands, most_operands;
    void (*run)(const struct settings *settings, struct error *error);
    /* In place of options and `run`, for a command whose next word is one of these. */
    const struct command *const *subcommands;
};

/* A list of commands, which ends in NULL. */
#define COMMANDS(...) ((const struct command *const[]){__VA_ARGS__, NULL})

extern const struct command *const commands[];

/* Whether any of them, or of their subcommands, has an option of that name. */
bool commands_have_option(const struct command *const *list, struct spelling *name);
