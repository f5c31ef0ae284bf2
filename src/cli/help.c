#include "cli/help.h"

enum {
    COMMAND_WIDTH = 14,
    HELP_COLUMN = 28,
};

static void print_commands(const struct command *const *list, FILE *file)
{
    fputs("\nCommands:\n", file);
    for (; *list; list++)
        fprintf(file, "  %-*s%s\n", COMMAND_WIDTH, (*list)->name, (*list)->summary);
}

static void print_options(const struct option_set *set, FILE *file)
{
    for (const struct option *option = set->options; option < set->options + set->count; option++) {
        int width =
            fprintf(file, "  --%s %s", option->name, option->argument ? option->argument : "");
        bool fits = width < HELP_COLUMN;
        fprintf(file, "%s%*s%s\n", fits ? "" : "\n", HELP_COLUMN - (fits ? width : 0), "",
                option->help);
    }
}

void help_print_overview(FILE *file)
{
    fputs(HELP_PURPOSE "\n\n"
                       "Usage: iidfinder COMMAND [OPTION]...\n",
          file);
    print_commands(commands, file);
    fputs("\nExamples:\n"
          "  iidfinder run --staging staging.xml --store store --brokers localhost:9092\n"
          "  iidfinder get --store store Customer 7\n"
          "  iidfinder replay --help\n\n"
          "Exit status: " HELP_EXIT_STATUS "\n",
          file);
}

void help_print_command(const struct command *command, const char *name, FILE *file)
{
    fprintf(file, "Usage: iidfinder %s %s\n\n%s.\n%s", name, command->usage, command->summary,
            command->details);
    if (command->subcommands) {
        print_commands(command->subcommands, file);
        return;
    }
    fputs("\nOptions:\n", file);
    for (const struct option_set *const *set = command->options; *set; set++)
        print_options(*set, file);
    print_options(&common_options, file);
}
