/* One LU for tests of sync, with places for a test's own XML:
 *
 *     customer(id) > orders(id, customer_id, total, status) > line(id, order_id)
 *                  > note(id, customer_id)
 *
 * It has a local table runs(name), in which functions leave a row each time they run. */
#ifndef TESTS_SYNC_PROJECT_H
#define TESTS_SYNC_PROJECT_H

#include <signal.h>
#include <string.h>

#include "scenario.h"

typedef struct {
    const char *shared;                   /* inside <staging> */
    const char *lu, *on_orders;           /* attributes */
    const char *customer, *orders, *rest; /* inside the two tables, and inside <lu> */
} project;

void write_project(project parts);
#define PROJECT(...) write_project((project){__VA_ARGS__})

#define FUNCTION(type, name, sql)                                                                  \
    "<function name='" name "' type='" type "'><![CDATA[" sql "]]></function>"
#define DECISION(name, sql) FUNCTION("decision", name, sql)
#define ENRICHMENT(name) "<enrichment function='" name "'/>"
#define NOTE_RUN(name) "INSERT INTO runs VALUES ('" name "');"
/* An enrichment that leaves its name in `runs`. */
#define COUNTER(name) FUNCTION("enrichment", name, NOTE_RUN(name))
/* A local table with the columns id, a and b. */
#define LOCAL(name, attributes, body)                                                              \
    "<localTable name='" name "' " attributes "><column name='id' type='integer'/>"                \
    "<column name='a'/><column name='b'/>" body "</localTable>"
#define POPULATION(attributes, sql) "<population " attributes "><![CDATA[" sql "]]></population>"

#define ENDLESS "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "

/* Queue customer 1 with order 10, and customer 2 with order 20. */
void send_customers(void);
/* The same, and replays them. */
outcome replay_customers(void);
/* Replays what is queued, expecting success. */
#define REPLAY(...) expect_exit(replay_with(WORDS(__VA_ARGS__)), EXIT_DONE)
#define SYNC(status, ...) IIDFINDER(status, "sync", "--store", "store", "Customer", __VA_ARGS__)
outcome run_query(int status, const char *iid, const char *sql);

/* A writer that stays up until process_finish. */
process *start_consumer(const char *const *flags);
/* Gives it what is queued, and waits for the commit. */
void feed(process *consumer);

long count_runs(const char *iid, const char *name);
void expect_runs(const char *iid, const char *name, long expected);
/* What the instance's functions left in `runs`, in order and with spaces between. */
void expect_run_order(const char *iid, const char *names);
long count_occurrences(const char *text, const char *part);

/* As `get` shows it; "current" if it shows none. */
bool has_state(const char *iid, const char *state);
void expect_state(const char *iid, const char *state, const char *part_of_reason);
json_t *sync_member(const char *iid);
json_t *sync_totals(void);

#endif
