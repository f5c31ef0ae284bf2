/* The main function of every test program. An argument picks tests by name, with * as wildcard. */
#include "harness.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_TESTS = 128,
    HANG_LIMIT_S = 90,
    POLL_INTERVAL_US = 500,
};

typedef struct cleanup {
    void *resource;
    void (*release)(void *);
    struct cleanup *next;
} cleanup;

static struct CMUnitTest tests[MAX_TESTS];
static size_t test_count;
static cleanup *cleanups;
static char folder[PATH_MAX];
static bool keep_folder;
static uint64_t random_state;

void *at_test_end(void *resource, void (*release)(void *))
{
    cleanup *entry = malloc(sizeof *entry);
    if (!entry || !resource)
        abort();
    *entry = (cleanup){resource, release, cleanups};
    cleanups = entry;
    return resource;
}

void fail_with(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    vfprintf(stderr, pattern, arguments);
    va_end(arguments);
    fprintf(stderr, "\nThe test's files are kept in %s\n", folder);
    keep_folder = true;
    fail();
    abort();
}

static int64_t monotonic_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

int64_t harness_deadline(void)
{
    return monotonic_s() + HANG_LIMIT_S;
}

void harness_pause(int64_t deadline, const char *awaited)
{
    if (monotonic_s() > deadline)
        fail_with("gave up waiting for %s", awaited);
    usleep(POLL_INTERVAL_US);
}

void random_seed(uint64_t seed)
{
    random_state = seed;
    /* Neighbouring seeds start alike. */
    for (int i = 0; i < 4; i++)
        random_below(2);
}

int random_below(int limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (int)(((random_state >> 32) * (uint64_t)limit) >> 32);
}

static int enter_folder(void **state)
{
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/iidfinder-test-XXXXXX", parent ? parent : "/tmp");
    keep_folder = false;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int leave_folder(void **state)
{
    (void)state;
    while (cleanups) {
        cleanup *entry = cleanups;
        cleanups = entry->next;
        entry->release(entry->resource);
        free(entry);
    }
    if (chdir("/") != 0)
        return -1;
    return keep_folder ? 0 : nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void harness_register(const char *name, CMUnitTestFunction test)
{
    if (test_count == MAX_TESTS)
        abort();
    tests[test_count++] = (struct CMUnitTest){name, test, enter_folder, leave_folder, NULL};
}

int main(int argc, char **argv)
{
    /* Writing to a program that has exited should fail one test, not end them all. */
    signal(SIGPIPE, SIG_IGN);
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const char *group = program_invocation_short_name;
    return _cmocka_run_group_tests(group, tests, test_count, NULL, NULL) != 0;
}
