/* The shop's tables and their Debezium messages: PostgreSQL, REPLICA IDENTITY FULL, no schema. */
#ifndef BENCH_MESSAGE_H
#define BENCH_MESSAGE_H

#include <stddef.h>
#include <stdint.h>

#define TOPIC_PREFIX "shop.public."

enum table {
    CUSTOMER,
    ADDRESS,
    ORDERS,
    ORDER_LINE,
    PAYMENT,
    TABLE_COUNT
};

extern const char *const table_names[TABLE_COUNT];

/* A row or a message, built without printf, which would take most of the generator's time. */
struct text {
    size_t length;
    char bytes[1024];
};

void text_add(struct text *text, const char *string);
void text_add_number(struct text *text, int64_t number);

/* The source's clock at its Nth message. */
int64_t message_time_ms(int64_t sequence);

/* Builds the source's Nth message, without a newline. An image that is absent is NULL. */
void message_build(struct text *message, int64_t sequence, enum table table, char operation,
                   const struct text *before, const struct text *after);

#endif
