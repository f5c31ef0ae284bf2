#include "input/nothing.h"

#include <unistd.h>

struct nothing {
    struct input input;
    const atomic_bool *ends;
};

static enum input_status nothing_next(struct input *input, int wait_ms, struct record *record,
                                      struct error *error)
{
    (void)record;
    (void)error;
    usleep(wait_ms ? 1000 : 0);
    return *((struct nothing *)input)->ends ? INPUT_END : INPUT_IDLE;
}

static void nothing_measure(struct input *input)
{
    (void)input;
}

static void nothing_close(struct input *input)
{
    free(input);
}

struct input *nothing_open(const atomic_bool *ends)
{
    struct nothing *nothing = memory_new(1, sizeof *nothing);
    *nothing = (struct nothing){
        {.next = nothing_next, .measure = nothing_measure, .close = nothing_close}, ends};
    return &nothing->input;
}
