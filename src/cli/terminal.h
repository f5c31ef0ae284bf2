/* What a person at a terminal sees and does: numbers, the progress bar, and Ctrl-C. */
#pragma once

#include "base/buffer.h"
#include "input/input.h"

#include <stdatomic.h>

struct number_text {
    char text[32];
};

/* With commas: 1,234,567. */
struct number_text terminal_number(int64_t number);
const char *terminal_plural(int64_t count);
/* Prints it safely, whatever messages have put in it, and empties it. */
void terminal_print_line(struct buffer *line);
/* On one line, or laid out if standard output is a terminal. */
void terminal_print_json(struct slice json);

/* Starts zeroed. */
struct progress_bar {
    int64_t last_ms, last_done, last_messages;
    double done_per_ms, messages_per_ms;
};

bool terminal_shows_progress(bool quiet);
/* `context` is the bar. */
void terminal_draw_progress(void *context, const struct input *input, int64_t messages);
void terminal_erase_progress(void);

/* The flag is set by a first SIGTERM or SIGINT. A second one ends the process, which is safe. */
const atomic_bool *terminal_catch_stop(void);
