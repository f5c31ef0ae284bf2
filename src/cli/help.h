#pragma once

#include "cli/command.h"

void help_print_overview(FILE *file);
/* `name` is in full, as in "dead-letters retry". */
void help_print_command(const struct command *command, const char *name, FILE *file);
