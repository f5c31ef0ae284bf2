#include "base/log.h"
#include "base/spelling.h"
#include "cli/command.h"
#include "iidfinder/iidfinder.h"

#include <errno.h>

static const struct command *const commands[] = {
    &run_command,  &replay_command, &get_command,      &query_command, &sync_command,
    &dump_command, &status_command, &affected_command, &check_command, &capture_command,
};

static void print_overview(FILE *file)
{
    fputs(
        "iidfinder keeps each business entity current in SQLite, from a stream of row changes.\n\n"
        "Usage: iidfinder COMMAND [OPTION]...\n\nCommands:\n",
        file);
    for (size_t index = 0; index < COUNT_OF(commands); index++)
        fprintf(file, "  %-10s%s\n", commands[index]->name, commands[index]->summary);
    fputs("\nExamples:\n"
          "  iidfinder run --staging staging.xml --store store --brokers localhost:9092\n"
          "  iidfinder get --store store Customer 7\n"
          "  iidfinder replay --help\n\n"
          "Exit status: 0 done, 1 failed, 2 wrong usage or configuration,\n"
          "3 done but with new dead letters, 4 no such instance.\n",
          file);
}

static void print_help(const struct command *command)
{
    printf("Usage: iidfinder %s %s\n\n%s.\n%s\nOptions:\n", command->name, command->usage,
           command->summary, command->details);
    settings_print_help(command->groups, stdout);
}

static const struct command *find_command(const char *name, struct error *error)
{
    struct spelling spelling = {.typed = name};
    for (size_t index = 0; index < COUNT_OF(commands); index++) {
        if (strcmp(commands[index]->name, name) == 0)
            return commands[index];
        spelling_offer(&spelling, commands[index]->name);
    }
    if (name[0] == '-')
        error_set(error, STATUS_USAGE, "the command comes before %s; see iidfinder --help", name);
    error_set(error, STATUS_USAGE, "there is no command \"%s\"; did you mean \"%s\"?", name,
              spelling.nearest);
    return NULL;
}

static bool check_usage(const struct command *command, const struct settings *settings,
                        struct error *error)
{
    size_t operands = settings->operands.count;
    const char *problem = NULL;
    if (command->required & TAKES_STAGING && !settings->staging)
        problem = "--staging is missing";
    else if (command->required & TAKES_STORE && !settings->store)
        problem = "--store is missing";
    else if (operands < command->least_operands)
        problem = "too few arguments";
    else if (operands > command->most_operands)
        problem = "too many arguments";
    return !problem ||
           FAIL_USAGE(error, "%s; usage: iidfinder %s %s", problem, command->name, command->usage);
}

static void run(const struct command *command, int count, char **arguments, struct error *error)
{
    struct settings settings = {0};
    if (settings_read(&settings, command->name, command->groups, count, arguments, error)) {
        log_set_threshold(settings.quiet ? LEVEL_WARNING : LEVEL_NOTE);
        if (settings.help)
            print_help(command);
        else if (check_usage(command, &settings, error))
            command->run(&settings, error);
    }
    settings_free(&settings);
}

int main(int count, char **arguments)
{
    if (count < 2) {
        print_overview(stderr);
        return STATUS_USAGE;
    }
    struct error error = {0};
    const char *first = arguments[1];
    bool wants_help = !strcmp(first, "--help") || !strcmp(first, "-h") || !strcmp(first, "help");
    const struct command *command;
    if (strcmp(first, "--version") == 0)
        puts("iidfinder " IIDFINDER_VERSION);
    else if (wants_help && count == 2)
        print_overview(stdout);
    else if ((command = find_command(arguments[1 + wants_help], &error)) && wants_help)
        print_help(command);
    else if (command)
        run(command, count - 2, arguments + 2, &error);

    if (fflush(stdout) != 0 || ferror(stdout))
        error_set(&error, STATUS_FAILED, "cannot write the output: %s", strerror(errno));
    if (error.status != STATUS_OK)
        log_write(error.status == STATUS_DEAD_LETTERS ? LEVEL_WARNING : LEVEL_ERROR, "%s",
                  error.message);
    return (int)error.status;
}
