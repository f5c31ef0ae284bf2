/* Loads the first COUNT messages of a stream's all.jsonl into their topics. */
#include "argument.h"
#include "producer.h"

#include <err.h>

int main(int count, char **arguments)
{
    if (count != 4)
        errx(2, "usage: bench_load BROKERS FILE COUNT");
    int64_t messages = argument_number(arguments[3], 0);
    FILE *stream = fopen(arguments[2], "r");
    if (!stream)
        err(1, "cannot read %s", arguments[2]);

    struct producer *producer = producer_new(arguments[1], "50");
    for (int64_t i = 0; i < messages; i++)
        producer_send_line(producer, stream);
    producer_finish(producer);
    fclose(stream);
    return 0;
}
