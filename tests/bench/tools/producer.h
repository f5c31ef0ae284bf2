/* Sends the shop's messages as Debezium does: by primary key, with a tombstone after each delete.
 */
#ifndef BENCH_PRODUCER_H
#define BENCH_PRODUCER_H

#include <stdio.h>

struct producer;

struct producer *producer_new(const char *brokers, const char *linger_ms);

/* Every function here exits if a message cannot be delivered. */
void producer_send(struct producer *producer, const char *message);

/* Sends the next line of a stream file; exits if there is none. */
void producer_send_line(struct producer *producer, FILE *stream);

/* Waits for every delivery, then frees the producer. */
void producer_finish(struct producer *producer);

#endif
