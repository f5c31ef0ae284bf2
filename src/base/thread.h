#pragma once

#include <pthread.h>
#include <stdlib.h>

/* Running out of threads aborts, as running out of memory does. */
static inline void thread_start(pthread_t *thread, void *(*main)(void *), void *argument)
{
    if (pthread_create(thread, NULL, main, argument) != 0)
        abort();
}
