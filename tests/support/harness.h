/* Test cases and their surroundings. Each TEST runs in an empty folder of its own, which is its
 * working directory. Text and JSON returned by the support library live until the test ends. */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A NULL-terminated array of strings. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define TEST(name)                                                                                 \
    static void name(void **state);                                                                \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        harness_register(#name, name);                                                             \
    }                                                                                              \
    static void name(void **state __attribute__((unused)))

void harness_register(const char *name, CMUnitTestFunction test);

/* Calls release(resource) when the test ends, passed or failed, last in first out. */
void *at_test_end(void *resource, void (*release)(void *));

/* Fails the test and keeps its folder. */
_Noreturn void fail_with(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

/* Polls until the condition holds. The limit only guards against a hang. */
#define WAIT_UNTIL(condition)                                                                      \
    for (int64_t deadline = harness_deadline(); !(condition);)                                     \
    harness_pause(deadline, #condition)

int64_t harness_deadline(void);
void harness_pause(int64_t deadline, const char *awaited);

/* A repeatable sequence, the same on every platform. */
void random_seed(uint64_t seed);
int random_below(int limit);

#endif
