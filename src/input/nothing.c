#include "input/nothing.h"

static enum input_status nothing_next(struct input *input, int wait_ms, struct record *record,
                                      struct error *error)
{
    (void)input;
    (void)wait_ms;
    (void)record;
    (void)error;
    return INPUT_END;
}

static void nothing_measure(struct input *input)
{
    (void)input;
}

static void nothing_close(struct input *input)
{
    free(input);
}

struct input *nothing_open(void)
{
    struct input *input = memory_new(1, sizeof *input);
    *input =
        (struct input){.next = nothing_next, .measure = nothing_measure, .close = nothing_close};
    return input;
}
