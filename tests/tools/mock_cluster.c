/* Prints the address of an embedded Kafka cluster and serves it until standard input closes. */
#include <stdio.h>

#include "kafka_client.h"

int main(void)
{
    rd_kafka_t *holder = kafka_mock_new();
    if (!holder)
        return 1;
    puts(kafka_mock_address(holder));
    fflush(stdout);
    while (getchar() != EOF) {
    }
    rd_kafka_destroy(holder);
    return 0;
}
