/* Feeds a file's lines through the C API, and then gets instances 0, 1, ... of LU "L". */
#include <iidfinder/iidfinder.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    FILE *file = count == 4 ? fopen(arguments[3], "re") : NULL;
    if (!file) {
        fputs("usage: bench_api STAGING STORE FILE\n", stderr);
        return 2;
    }
    iidfinder *handle;
    iidfinder_status status = iidfinder_open(arguments[2], arguments[1], &handle);
    iidfinder_message message = {.topic = "shop"};
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; !status && (size = getline(&line, &capacity, file)) > 0; message.offset++) {
        message.value = (iidfinder_bytes){line, (size_t)size};
        status = iidfinder_feed(handle, &message);
    }
    status = status ? status : iidfinder_commit(handle);
    long instances = 0;
    for (const char *json; !status; instances += !status) {
        char iid[32];
        snprintf(iid, sizeof iid, "%ld", instances);
        status = iidfinder_get(handle, "L", iid, &json);
    }
    fprintf(stderr, "%ld instances, and then: %s\n", instances, iidfinder_error(handle));
    iidfinder_close(handle);
    free(line);
    fclose(file);
    return status != IIDFINDER_NO_INSTANCE || instances == 0;
}
