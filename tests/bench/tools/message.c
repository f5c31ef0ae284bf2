#include "message.h"

#include <err.h>
#include <string.h>

const char *const table_names[TABLE_COUNT] = {"customer", "address", "orders", "order_line",
                                              "payment"};

static void add_bytes(struct text *text, const char *bytes, size_t length)
{
    if (length >= sizeof text->bytes - text->length)
        errx(1, "a message is longer than %zu bytes", sizeof text->bytes);
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    add_bytes(text, string, strlen(string));
}

void text_add_number(struct text *text, int64_t number)
{
    char digits[20];
    size_t start = sizeof digits;
    uint64_t rest = (uint64_t)number;
    do {
        digits[--start] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    add_bytes(text, digits + start, sizeof digits - start);
}

int64_t message_time_ms(int64_t sequence)
{
    return INT64_C(1790000000000) + sequence / 10;
}

void message_build(struct text *message, int64_t sequence, enum table table, char operation,
                   const struct text *before, const struct text *after)
{
    int64_t position = 24000000 + 136 * sequence;
    message->length = 0;
    text_add(message, "{\"before\":");
    text_add(message, before ? before->bytes : "null");
    text_add(message, ",\"after\":");
    text_add(message, after ? after->bytes : "null");
    text_add(message, ",\"source\":{\"version\":\"3.3.0.Final\",\"connector\":\"postgresql\","
                      "\"name\":\"shop\",\"ts_ms\":");
    text_add_number(message, message_time_ms(sequence));
    text_add(message, operation == 'r' ? ",\"snapshot\":\"true\"" : ",\"snapshot\":\"false\"");
    text_add(message, ",\"db\":\"shop\",\"sequence\":\"[null,\\\"");
    text_add_number(message, position);
    text_add(message, "\\\"]\",\"schema\":\"public\",\"table\":\"");
    text_add(message, table_names[table]);
    text_add(message, "\",\"txId\":");
    text_add_number(message, 700 + sequence / 4);
    text_add(message, ",\"lsn\":");
    text_add_number(message, position);
    text_add(message, ",\"xmin\":null},\"transaction\":null,\"op\":\"");
    add_bytes(message, &operation, 1);
    text_add(message, "\",\"ts_ms\":");
    text_add_number(message, message_time_ms(sequence) + 3);
    text_add(message, "}");
}
