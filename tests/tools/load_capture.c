/* Produces `kcat -J` captures to a cluster: the reverse of `iidfinder capture`. */
#include <stdio.h>

#include "kafka_client.h"

int main(int argc, char **argv)
{
    if (argc < 3) {
        fprintf(stderr, "usage: load_capture BROKERS FILE...\n");
        return 2;
    }
    for (int i = 2; i < argc; i++)
        if (!kafka_load_capture(argv[1], argv[i]))
            return 1;
    return 0;
}
