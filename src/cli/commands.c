#include "cli/command.h"

/* In the order in which the help lists them. */
#define EACH_COMMAND(X)                                                                            \
    X(run)                                                                                         \
    X(worker)                                                                                      \
    X(replay)                                                                                      \
    X(load)                                                                                        \
    X(capture)                                                                                     \
    X(get)                                                                                         \
    X(query)                                                                                       \
    X(dump)                                                                                        \
    X(affected)                                                                                    \
    X(status)                                                                                      \
    X(orphans)                                                                                     \
    X(serve)                                                                                       \
    X(explain)                                                                                     \
    X(dead_letters)                                                                                \
    X(export)                                                                                      \
    X(erase)                                                                                       \
    X(backup)                                                                                      \
    X(restore)                                                                                     \
    X(rules)                                                                                       \
    X(sync)                                                                                        \
    X(generate)                                                                                    \
    X(verify)                                                                                      \
    X(init)                                                                                        \
    X(offsets)                                                                                     \
    X(sweep)                                                                                       \
    X(migrate)                                                                                     \
    X(check)

#define DECLARE(name) extern const struct command name##_command;
#define ADDRESS(name) &name##_command,

EACH_COMMAND(DECLARE)

const struct command *const commands[] = {EACH_COMMAND(ADDRESS) NULL};

bool commands_have_option(const struct command *const *list, struct spelling *name)
{
    for (; *list; list++) {
        if ((*list)->subcommands && commands_have_option((*list)->subcommands, name))
            return true;
        for (const struct option_set *const *set = (*list)->options; set && *set; set++)
            if (option_find(*set, name))
                return true;
    }
    return false;
}
