/* Gathers the lines of a message that is laid out over several. */
#pragma once

#include "base/buffer.h"
#include "input/nesting.h"

/* Starts zeroed, and ends with buffer_free(&text). */
struct pretty {
    struct buffer text;
    struct nesting nesting;
    bool is_open;
};

/* Whether the line may be the first of several. */
bool pretty_may_start(struct slice line);
/* Whether the line starts a new message, so that the open one was cut short. */
bool pretty_is_interrupted(const struct pretty *pretty, struct slice line);
/* Afterwards `is_open` says whether more lines are wanted. */
void pretty_add(struct pretty *pretty, struct slice line);
/* Ends the message. It lasts until the next pretty_add. */
struct slice pretty_take(struct pretty *pretty);
