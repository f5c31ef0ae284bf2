/* Feeds one Avro message, {"id":1} in schema 1, through the C API until it is taken. Prints why
 * each try failed. */
#include "iidfinder/iidfinder.h"

#include <stdio.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    static const char value[] = {0, 0, 0, 0, 1, 2};
    const iidfinder_message message = {.topic = "shop.public.customer",
                                       .value = {value, sizeof value}};
    if (count != 2)
        return IIDFINDER_USAGE;
    iidfinder *handle;
    iidfinder_status status = iidfinder_open("store", "staging.xml", &handle);
    if (status == IIDFINDER_OK)
        status = iidfinder_use_registry(handle, &(iidfinder_registry){.urls = arguments[1]});
    if (status == IIDFINDER_OK) {
        while ((status = iidfinder_feed(handle, &message)) == IIDFINDER_FAILED) {
            puts(iidfinder_error(handle));
            usleep(50000);
        }
    }
    if (status == IIDFINDER_OK)
        status = iidfinder_commit(handle);
    iidfinder_close(handle);
    return (int)status;
}
