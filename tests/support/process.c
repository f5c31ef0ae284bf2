#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct process {
    const char *command, *output_path, *errors_path;
    pid_t pid; /* 0 once reaped */
    int input, status;
};

static void close_input(process *running)
{
    if (running->input >= 0)
        close(running->input);
    running->input = -1;
}

static void release_process(void *resource)
{
    process *running = resource;
    close_input(running);
    if (running->pid > 0) {
        kill(running->pid, SIGKILL);
        waitpid(running->pid, NULL, 0);
    }
    free(running);
}

process *process_start(const char *program, const char *const *arguments)
{
    static int serial;
    lines words = lines_of(WORDS(program));
    for (; *arguments; arguments++)
        lines_add(&words, *arguments);

    int input[2];
    assert_return_code(pipe2(input, O_CLOEXEC), errno);
    process *running = at_test_end(malloc(sizeof *running), release_process);
    serial++;
    *running = (process){.command = join(words, " "),
                         .output_path = format("process-%d.out", serial),
                         .errors_path = format("process-%d.err", serial),
                         .input = input[1]};

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO);
    int flags = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, running->output_path, flags, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, running->errors_path, flags, 0600);
    int error =
        posix_spawnp(&running->pid, program, &actions, NULL, (char *const *)words.items, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(input[0]);
    if (error != 0)
        fail_with("%s: %s", program, strerror(error));
    return running;
}

void process_feed(process *running, const char *text)
{
    expect_number("bytes fed", write(running->input, text, strlen(text)), (long)strlen(text));
}

bool process_has_ended(process *running)
{
    int status = 0;
    if (running->pid > 0 && waitpid(running->pid, &status, WNOHANG) > 0) {
        running->pid = 0;
        running->status =
            WIFSIGNALED(status) ? EXIT_BY_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
    }
    return running->pid == 0;
}

const char *process_errors(const process *running)
{
    return read_file(running->errors_path, NULL);
}

static outcome await_outcome(process *running)
{
    WAIT_UNTIL(process_has_ended(running));
    close_input(running);
    return (outcome){running->command, running->status, read_file(running->output_path, NULL),
                     read_file(running->errors_path, NULL)};
}

outcome process_finish(process *running)
{
    close_input(running);
    return await_outcome(running);
}

outcome process_stop(process *running, int signal_number)
{
    if (!process_has_ended(running))
        kill(running->pid, signal_number);
    return await_outcome(running);
}

outcome expect_exit(outcome result, int status)
{
    if (result.status != status)
        fail_with("%s\nexit status %d, expected %d; it said:\n%.4000s", result.command,
                  result.status, status, result.errors);
    return result;
}
