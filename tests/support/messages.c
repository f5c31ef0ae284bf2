#include "messages.h"

#include <string.h>
#include <time.h>

static const time_t first_second = 1700000000;

static struct stream {
    json_t *next_offsets; /* by "topic partition" */
    lines sent;
    long clock;
    bool goldengate;
} current;

static void reset_stream(void *resource)
{
    *(struct stream *)resource = (struct stream){0};
}

static struct stream *stream(void)
{
    if (!current.next_offsets) {
        current.next_offsets = keep_json(json_object());
        at_test_end(&current, reset_stream);
    }
    return &current;
}

void use_goldengate(void)
{
    stream()->goldengate = true;
}

static const char *object_or_null(const char *members)
{
    return members ? format("{%s}", members) : "null";
}

static const char *key_json(const char *members)
{
    return members ? strict_json(object_or_null(members)) : NULL;
}

static const char *debezium_value(const change *message)
{
    const char *position = message->position ? message->position : format("lsn:%ld", message->at);
    const char *source = format(
        "name:'%s',db:'db',schema:'%s',table:'%s',snapshot:'%s',ts_ms:%ld,%s", message->server,
        message->schema, message->table, message->op == 'r' ? "true" : "false",
        (first_second + message->second) * 1000, position);
    const char *payload =
        format("{before:%s,after:%s,source:{%s},op:'%c',ts_ms:1}", object_or_null(message->before),
               object_or_null(message->after), source, message->op);
    if (!message->fields)
        return payload;
    const char *row = format("type:'struct',optional:true,fields:[%s]", message->fields);
    return format("{schema:{type:'struct',fields:[{%s,field:'before'},{%s,field:'after'}]},"
                  "payload:%s}",
                  row, row, payload);
}

static const char *goldengate_value(const change *message)
{
    static const char debezium_ops[] = "crudt", goldengate_ops[] = "IIUDT";
    char timestamp[32];
    struct tm parts;
    time_t second = first_second + message->second;
    strftime(timestamp, sizeof timestamp, "%Y-%m-%d %H:%M:%S.000000", gmtime_r(&second, &parts));
    return format("{table:'%s.%s',op_type:'%c',op_ts:'%s',%s,before:%s,after:%s}", message->schema,
                  message->table, goldengate_ops[strchr(debezium_ops, message->op) - debezium_ops],
                  timestamp,
                  message->position ? message->position : format("pos:'%020ld'", message->at),
                  object_or_null(message->before), object_or_null(message->after));
}

static void fill_defaults(change *message)
{
    const char *row = message->after ? message->after : message->before;
    message->goldengate |= stream()->goldengate;
    if (!message->key && row && !message->goldengate)
        message->key = format("%.*s", (int)strcspn(row, ","), row);
    if (!message->at)
        message->at = ++stream()->clock;
    if (!message->second)
        message->second = message->at;
    if (!message->server)
        message->server = "shop";
    if (!message->schema)
        message->schema = "public";
    if (!message->topic)
        message->topic = format("%s.%s.%s", message->server, message->schema, message->table);
}

record encode_change(change message)
{
    fill_defaults(&message);
    record encoded = {message.topic, message.partition, .key = key_json(message.key)};
    if (message.op)
        encoded.value =
            strict_json(message.goldengate ? goldengate_value(&message) : debezium_value(&message));
    if (message.old_key || message.new_key) {
        encoded.header_name = message.old_key ? "__debezium.oldkey" : "__debezium.newkey";
        encoded.header_value = key_json(message.old_key ? message.old_key : message.new_key);
    }
    return encoded;
}

char *bare_line(change message)
{
    return format("%s\n", encode_change(message).value);
}

void send_change(change message)
{
    send_record(encode_change(message));
}

void send_record(record message)
{
    const char *place = format("%s %d", message.topic, message.partition);
    json_int_t offset = json_integer_value(json_object_get(stream()->next_offsets, place));
    json_object_set_new(stream()->next_offsets, place, json_integer(offset + 1));

    json_t *line =
        json_pack("{s:s, s:i, s:I, s:s, s:i, s:i}", "topic", message.topic, "partition",
                  message.partition, "offset", offset, "tstype", "create", "ts", 1, "broker", 1);
    if (message.header_name)
        json_object_set_new(line, "headers",
                            json_pack("[s, s?]", message.header_name, message.header_value));
    json_object_set_new(line, "key", json_pack("s?", message.key));
    json_object_set_new(line, "payload", json_pack("s?", message.value));
    lines_add(&stream()->sent, json_text(line));
    json_decref(line);
}

lines take_sent(void)
{
    lines sent = stream()->sent;
    stream()->sent = (lines){0};
    return sent;
}

const char *write_capture(const char *path)
{
    write_file(path, join(take_sent(), "\n"));
    return path;
}

void forget_topics(void)
{
    take_sent();
    json_object_clear(stream()->next_offsets);
}
