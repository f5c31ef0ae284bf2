/* Messages in every format, one to a line: TOPIC|KEY|VALUE, then any number of |NAME|VALUE for
 * headers. A line "schema|TEXT" gives the next Avro schema id, from 1, its meaning. */
#include "base/json_write.h"
#include "trial.h"

static void add_schema(struct registry *registry, int id, struct slice schema)
{
    struct buffer path = {0};
    struct buffer text = {0};
    buffer_format(&path, "schemas/ids/%d", id);
    buffer_add_text(&text, "{\"schemaType\":\"AVRO\",\"schema\":");
    json_write_string(&text, schema);
    buffer_add_byte(&text, '}');
    registry_add_captured(registry,
                          (struct schema_document){buffer_slice(&path), buffer_slice(&text)});
    buffer_free(&path);
    buffer_free(&text);
}

/* In a block of its own, so that ASan sees a read past its end. */
static struct slice take_field(struct slice *line)
{
    struct slice field = trial_take_until(line, "|");
    if (field.size == 0)
        return (struct slice){0};
    return (struct slice){memcpy(memory_new(field.size, 1), field.data, field.size), field.size};
}

static void feed(struct sink *sink, struct slice table, struct slice line, int64_t offset)
{
    char topic[64];
    snprintf(topic, sizeof topic, "shop.public.%.*s", SLICE_ARGS(table));
    struct header headers[3];
    struct record record = {.topic = topic, .offset = offset, .headers = headers};
    record.partition = offsets_partition(sink->offsets, slice_of(topic), 0);
    record.key = take_field(&line);
    record.value = take_field(&line);
    while (line.size && record.header_count < COUNT_OF(headers)) {
        headers[record.header_count].name = trial_take_until(&line, "|");
        headers[record.header_count++].value = take_field(&line);
    }
    sink_take(sink, &record);
    record_mark_applied(&record);
    free((char *)record.key.data);
    free((char *)record.value.data);
    for (size_t index = 0; index < record.header_count; index++)
        free((char *)headers[index].value.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice input = {(const char *)data, size};
    struct sink sink;
    sink_open(&sink, trial_begin(), trial_wants_store(input));
    int schemas = 0;
    for (int64_t offset = 0; input.size; offset++) {
        struct slice line = trial_take_until(&input, "\n");
        struct slice table = trial_take_until(&line, "|");
        if (slice_is(table, "schema"))
            add_schema(sink.registry, ++schemas, line);
        else
            feed(&sink, table, line, offset);
    }
    sink_close(&sink);
    return 0;
}
