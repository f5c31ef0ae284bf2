/* Runs programs. One that is still running when its test ends is killed. */
#ifndef TESTS_PROCESS_H
#define TESTS_PROCESS_H

#include "text.h"

enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_DEAD_LETTERS = 3,
    EXIT_NO_INSTANCE = 4,
    EXIT_BY_SIGNAL = 128, /* plus the signal's number, as in a shell */
};

typedef struct process process;

typedef struct {
    const char *command;
    int status;
    const char *output, *errors;
} outcome;

/* Standard input is a pipe that stays open until process_finish. */
process *process_start(const char *program, const char *const *arguments);
void process_feed(process *running, const char *text);
bool process_has_ended(process *running);
/* What it has written to standard error so far. */
const char *process_errors(const process *running);
outcome process_finish(process *running);
outcome process_stop(process *running, int signal_number);

outcome expect_exit(outcome result, int status);

#define START_IIDFINDER(...) process_start(IIDFINDER_PROGRAM, WORDS(__VA_ARGS__))
/* Runs iidfinder to its end and checks the exit status. */
#define IIDFINDER(status, ...) expect_exit(process_finish(START_IIDFINDER(__VA_ARGS__)), status)

#endif
