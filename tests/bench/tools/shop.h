/*
 * A shop's database that reports each of its changes as a message. Keys are picked uniformly, which
 * is the worst case for a cache.
 */
#ifndef BENCH_SHOP_H
#define BENCH_SHOP_H

#include "message.h"

struct shop;

typedef void shop_listener(void *context, enum table table, const struct text *message);

/* The rows of a table that belong to an instance, and the sum of their IIDs. */
struct tally {
    int64_t rows;
    int64_t iid_sum;
};

struct shop *shop_new(uint64_t seed, shop_listener *listener, void *context);
void shop_free(struct shop *shop);

/* Reports the first rows: the customers with their addresses, then twice as many orders. */
void shop_snapshot(struct shop *shop, int64_t customers);

/* Does one piece of business: several messages, or none if it picks a row that is gone. */
void shop_change(struct shop *shop);

int64_t shop_messages(const struct shop *shop);
void shop_tally(const struct shop *shop, struct tally tallies[TABLE_COUNT]);

#endif
