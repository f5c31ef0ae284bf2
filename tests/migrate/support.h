/* What the tests of migrations and offsets share. */
#ifndef TESTS_MIGRATE_SUPPORT_H
#define TESTS_MIGRATE_SUPPORT_H

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>
#include <signal.h>
#include <string.h>

#include "cluster.h"

#define CUSTOMERS "shop.public.customer"
#define ORDERS "shop.public.orders"

#define CUSTOMER(inside)                                                                           \
    "<table name='customer' source='public.customer' key='id'>" inside "</table>"
#define CHILD(name, link, inside)                                                                  \
    "<table name='" name "' source='public." name "' key='id'><link column='" link                 \
    "' parent='id'/>" inside "</table>"
#define ORDERS_WITH(inside) CHILD("orders", "customer_id", inside)

#define MIGRATE(status, ...) IIDFINDER(status, "migrate", ON_STORE, __VA_ARGS__)
#define REPLAY_FILES(...) IIDFINDER(EXIT_DONE, "replay", ON_STORE, __VA_ARGS__)

/* An embedded cluster with those two topics, of two partitions each. Returns its address. */
const char *start_cluster(void);
/* Queues so much for partition 0 of the table's topic that the cluster drops what came before. */
void outrun_retention(const char *table, const char *more_columns);

/* What `dump` gives, with each row's members in one order, and each table's counts. */
lines contents_of(const char *store);
/* The entries of `status` for tables whose history is incomplete, as text. */
const char *incomplete_history(void);
void expect_whole_history(void);
void expect_absent(const char *text, const char *part);

#endif
