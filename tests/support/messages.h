/* Writes CDC messages tersely and queues them, as `kcat -J` lines, for the next replay.
 *
 *     INSERT("orders", "id:10, customer_id:1");
 *     UPDATE("orders", "id:10, note:'late'", .at = 200, .partition = 1);
 *
 * Rows and keys are the inside of a relaxed JSON object (see strict_json). */
#ifndef TESTS_MESSAGES_H
#define TESTS_MESSAGES_H

#include "text.h"

#define UNAVAILABLE "'__debezium_unavailable_value'"

typedef struct {
    char op; /* Debezium's letter */
    const char *table;
    const char *before, *after;
    const char *key;               /* default: the row's first column */
    const char *old_key, *new_key; /* the headers on the halves of a Debezium key change */
    const char *fields;            /* the row's Connect schema; wraps the message */
    bool goldengate;
    long at;              /* the source position; default: counts up from 1 */
    long second;          /* the source timestamp; default: the position */
    const char *position; /* members that stand in for lsn or pos */
    const char *server;   /* default: shop */
    const char *schema;   /* default: public */
    const char *topic;    /* default: server.schema.table */
    int partition;
} change;

typedef struct {
    const char *topic;
    int partition;
    const char *key, *value; /* exact bytes, or NULL */
    const char *header_name, *header_value;
} record;

#define SEND(...) send_change((change){__VA_ARGS__})
#define INSERT(name, ...) SEND(.op = 'c', .table = (name), .after = __VA_ARGS__)
#define SNAPSHOT(name, ...) SEND(.op = 'r', .table = (name), .after = __VA_ARGS__)
#define UPDATE(name, ...) SEND(.op = 'u', .table = (name), .after = __VA_ARGS__)
#define DELETE(name, ...) SEND(.op = 'd', .table = (name), .before = __VA_ARGS__)
#define TRUNCATE(...) SEND(.op = 't', .table = __VA_ARGS__)
#define TOMBSTONE(name, ...) SEND(.table = (name), .key = __VA_ARGS__)
#define SEND_RECORD(...) send_record((record){__VA_ARGS__})

/* A line of a bare file, with its newline. */
#define BARE_INSERT(name, ...) bare_line((change){.op = 'c', .table = (name), .after = __VA_ARGS__})

/* Makes GoldenGate the format of the test's remaining changes. */
void use_goldengate(void);

record encode_change(change message);
char *bare_line(change message);
void send_change(change message);
void send_record(record message);

/* Empties the queue. Offsets go on counting. */
lines take_sent(void);
/* Empties the queue into a file and returns its path. */
const char *write_capture(const char *path);
/* Empties the queue and starts every partition's offsets again from 0. */
void forget_topics(void);

#endif
