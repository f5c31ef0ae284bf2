/* Replays queued messages into ./store under ./staging.xml, and checks what comes of it.
 *
 * IIDFINDER_TEST_BATCHING says how replay() cuts the messages, which must never change a result:
 * "whole" (one batch, the default), "single" (a commit each) or "restart" (a process each). */
#ifndef TESTS_SCENARIO_H
#define TESTS_SCENARIO_H

#include "messages.h"
#include "process.h"

#define ON_STORE "--staging", "staging.xml", "--store", "store"

/* Wraps the LUs in <staging>; they start on line 2. */
void write_staging(const char *units);
/* One LU, Customer, around the given tables. */
void write_customer_staging(const char *tables);
/* customer(id) > orders(id, customer_id) > line(id, order_id) > product(id = line.product_id) */
void write_shop_staging(void);
/* The shop, with inserts of customers 1 and 2 queued. */
void open_shop(void);
/* Sets the store aside, so that the next command starts a new one. */
void discard_store(void);

/* Returns the outcome of the first process that does not exit with 0, else of the last. */
outcome replay_with(const char *const *flags);
/* Both check the exit status. */
void replay(void);
void replay_with_dead_letters(long total);

/* Each row reads "IID: value value ...", with text in single quotes and null for a column that is
 * NULL or absent. The table may be qualified, as in "Customer.orders". */
lines dumped_rows(const char *table, const char *columns);
lines project_dump(lines dump, const char *table, const char *columns);
lines dump_lines(void);
#define EXPECT_ROWS(table, columns, ...)                                                           \
    expect_same_lines(table, dumped_rows(table, columns), lines_of(WORDS(__VA_ARGS__)))
void expect_no_rows(const char *table);
json_t *get_instance(const char *unit, const char *iid);
/* Each line reads "LU.table IID". */
lines affected_since(long commit);

json_t *store_status(void);
json_t *table_status(const json_t *status, const char *table);
/* 0 while there is no store to ask. */
long messages_committed(void);
void expect_total(const char *counter, long expected);
void expect_count(const char *table, const char *counter, long expected);

/* What the stock sqlite3 client prints, without the last newline. */
char *query(const char *sql);
bool store_files_contain(const char *text);

#endif
