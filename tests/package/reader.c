/* A program outside the project: it prints one instance through the installed library. */
#include <iidfinder/iidfinder.h>

#include <stdio.h>

int main(void)
{
    iidfinder *handle;
    const char *json = NULL;
    iidfinder_status status = iidfinder_open("store", NULL, &handle);
    if (status == IIDFINDER_OK)
        status = iidfinder_get(handle, "Customer", "1", &json);
    puts(status == IIDFINDER_OK ? json : iidfinder_error(handle));
    iidfinder_close(handle);
    return (int)status;
}
