#pragma once

#include "cli/command.h"

#define HELP_PURPOSE                                                                               \
    "iidfinder keeps each business entity current in SQLite, from a stream of row changes."
#define HELP_EXIT_STATUS                                                                           \
    "0 done, 1 failed, 2 wrong usage or configuration,\n"                                          \
    "3 done but with new dead letters, 4 no such instance or dead letter."

void help_print_overview(FILE *file);
/* `name` is in full, as in "dead-letters retry". */
void help_print_command(const struct command *command, const char *name, FILE *file);
