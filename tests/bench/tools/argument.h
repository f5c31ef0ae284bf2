/* Command-line arguments of the benchmark's tools. */
#ifndef BENCH_ARGUMENT_H
#define BENCH_ARGUMENT_H

#include <stdint.h>

/* Exits with status 2 unless the text is a whole number of at least the minimum. */
int64_t argument_number(const char *text, int64_t minimum);

#endif
