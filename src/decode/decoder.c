#include "decode/decoder.h"

#include "base/hash.h"
#include "base/key.h"
#include "base/number.h"
#include "batch/change.h"
#include "decode/address.h"
#include "staging/match.h"

#include <ctype.h>

/* A change that waits for decoder_accept. Its key and packed form lie in the decoder's `output`. */
struct pending {
    size_t source;
    size_t key_size, packed_size;
};

struct decoder {
    const struct staging *staging;
    size_t max_message_bytes;
    struct switcher *switcher;
    struct address_book addresses;
    struct connect_schemas schemas;
    struct converter converter;
    struct image_reader **readers; /* by source */
    struct json_parser *value_parser, *key_parser;
    struct buffer key, other_key;

    /* The current message. */
    struct event event;
    const struct row_types *types;
    const struct address *address;
    const char *passed_over;
    bool is_tombstone, repeats_delete;
    uint64_t delete_hash;
    LIST(struct pending) pending;
    struct buffer output;
};

struct decoder *decoder_new(const struct staging *staging, struct catalog *catalog,
                            size_t max_message_bytes, struct switcher *switcher)
{
    struct decoder *decoder = memory_new(1, sizeof *decoder);
    decoder->staging = staging;
    decoder->switcher = switcher;
    decoder->max_message_bytes = max_message_bytes;
    decoder->addresses = (struct address_book){.staging = staging, .catalog = catalog};
    decoder->value_parser = json_parser_new();
    decoder->key_parser = json_parser_new();
    decoder->readers = memory_new(staging->sources.count, sizeof(struct image_reader *));
    LIST_EACH (source, staging->sources)
        decoder->readers[(*source)->id] = image_reader_new(*source, catalog, &decoder->converter);
    return decoder;
}

void decoder_free(struct decoder *decoder)
{
    if (!decoder)
        return;
    LIST_EACH (source, decoder->staging->sources)
        image_reader_free(decoder->readers[(*source)->id]);
    free(decoder->readers);
    address_book_free(&decoder->addresses);
    connect_free(&decoder->schemas);
    converter_free(&decoder->converter);
    json_parser_free(decoder->value_parser);
    json_parser_free(decoder->key_parser);
    buffer_free(&decoder->key);
    buffer_free(&decoder->other_key);
    buffer_free(&decoder->output);
    free(decoder->pending.items);
    free(decoder);
}

/* ---- Keys ---- */

/* Reads a message key or a header that holds one. `scalar` gets a key that is not an object. */
static struct image parse_key(struct decoder *decoder, struct slice text, struct json *scalar)
{
    struct image image = {0};
    const char *problem;
    const struct json *json = text.size ? json_parse(decoder->key_parser, text, &problem) : NULL;
    json = json ? connect_unwrap(&decoder->schemas, json, &image.types) : NULL;
    struct value number;
    if (json_is(json, JSON_NUMBER) && !number_parse(json->text, &decoder->converter.arena, &number))
        json = NULL;
    *scalar = json ? *json : (struct json){text.size ? JSON_STRING : JSON_NULL, 1, {0}, text};
    image.object = json_is(json, JSON_OBJECT) ? json : NULL;
    return image;
}

/* Fills the absent key columns from a message key, which may be the one column's bare value. */
static const char *fill_key_from_text(struct decoder *decoder, const struct source *source,
                                      struct slice text, struct value *values)
{
    struct json row[2] = {{.kind = JSON_OBJECT, .span = 2}};
    struct image image = parse_key(decoder, text, &row[1]);
    if (source->key.count == 1 && (row[1].kind == JSON_NUMBER || row[1].kind == JSON_STRING)) {
        row[1].name = slice_of(source->columns.items[0].name);
        image.object = row;
    }
    return image_fill_key(decoder->readers[source->id], &image, values);
}

static bool encode_key(struct buffer *key, const struct source *source, const struct value *values)
{
    key->size = 0;
    return key_add_columns(key, values, source->key.at, source->key.count);
}

/* Encodes the row's key into `decoder->key`, taking columns that it lacks from wherever else the
 * message has them. */
static const char *find_key(struct decoder *decoder, const struct source *source,
                            const struct record *record, struct value *values)
{
    if (encode_key(&decoder->key, source, values))
        return NULL;
    struct image before = {decoder->event.before, decoder->types, false};
    const char *problem = image_fill_key(decoder->readers[source->id], &before, values);
    if (problem || encode_key(&decoder->key, source, values))
        return problem;
    if (decoder->event.kind == EVENT_DELETE)
        memset(values, 0, source->key.count * sizeof *values); /* the NULLs were filler */
    problem = fill_key_from_text(decoder, source, record->key, values);
    if (problem || encode_key(&decoder->key, source, values))
        return problem;
    size_t column = 0;
    while (!value_is_null(&values[column]))
        column++;
    return arena_format(&decoder->converter.arena,
                        "no key: column \"%s\" of %s is missing or null; check \"key\" in "
                        "staging.xml, and that the source sends it",
                        source->columns.items[column].name, source->pattern);
}

static struct slice find_header(const struct record *record, const char *name)
{
    for (size_t index = 0; index < record->header_count; index++)
        if (slice_is(record->headers[index].name, name))
            return record->headers[index].value;
    return (struct slice){0};
}

/* The other key of a key change: from an update's before-image, or else from a header. */
static const char *find_other_key(struct decoder *decoder, const struct source *source,
                                  const struct record *record, struct change *change)
{
    struct image before = {decoder->event.before, decoder->types, true};
    bool is_update = change->kind == CHANGE_UPDATE;
    struct slice header = find_header(record, change->kind == CHANGE_DELETE ? "__debezium.newkey"
                                                                            : "__debezium.oldkey");
    if (is_update ? !before.object : !header.size)
        return NULL;
    struct value other[MAX_KEY_COLUMNS];
    memset(other, 0, source->key.count * sizeof *other);
    const char *problem = is_update ? image_fill_key(decoder->readers[source->id], &before, other)
                                    : fill_key_from_text(decoder, source, header, other);
    for (size_t column = 0; is_update && column < source->key.count; column++)
        if (value_is_null(&other[column]))
            other[column] = change->values[column];
    if (!problem && encode_key(&decoder->other_key, source, other) &&
        !slice_equal(buffer_slice(&decoder->other_key), change->key))
        change->other_key = buffer_slice(&decoder->other_key);
    return problem;
}

/* The same for message keys that are equal as values, however they are written. */
static uint64_t hash_message_key(struct decoder *decoder, struct slice text)
{
    struct json scalar;
    struct image image = parse_key(decoder, text, &scalar);
    if (!image.object)
        return hash_bytes(scalar.text) | 1;
    uint64_t sum = 0;
    struct buffer *field = &decoder->other_key;
    JSON_EACH (member, image.object) {
        field->size = 0;
        for (size_t index = 0; index < member->name.size; index++)
            buffer_add_byte(field, (unsigned)tolower((unsigned char)member->name.data[index]));
        struct value value;
        const struct type *type = row_types_find(image.types, member->name, 0);
        if (!convert_routed_value(&decoder->converter, member, type, &value) &&
            !value_is_null(&value))
            key_add(field, &value);
        sum += hash_bytes(buffer_slice(field));
    }
    return sum | 1;
}

/* ---- Changes ---- */

static const char *read_row(struct decoder *decoder, const struct source *source,
                            const struct record *record, struct batch *batch, struct change *change)
{
    struct image_reader *reader = decoder->readers[source->id];
    struct image after = {decoder->event.after, decoder->types, decoder->event.has_markers};
    if (!after.object)
        return "an insert or update needs its row as an object under \"after\"";
    const char *problem = image_read(reader, &after, &change->values);
    if (problem || (problem = find_key(decoder, source, record, change->values)))
        return problem;
    for (size_t index = 0; change->kind != CHANGE_UPDATE && index < source->routed_count; index++)
        if (change->values[index].kind == VALUE_ABSENT && source->columns.items[index].required)
            return arena_format(&decoder->converter.arena,
                                "an insert into %s lacks its link or IID column \"%s\"; check its "
                                "name in staging.xml, and that the source sends it",
                                source->pattern, source->columns.items[index].name);
    return image_add_new_columns(reader, &after, batch, &change->values, &change->width);
}

static void add_pending(struct decoder *decoder, const struct source *source,
                        const struct change *change)
{
    buffer_add(&decoder->output, change->key);
    size_t start = decoder->output.size;
    change_pack(&decoder->output, change);
    LIST_ADD(decoder->pending,
             (struct pending){source->id, change->key.size, decoder->output.size - start});
}

static const char *read_change(struct decoder *decoder, const struct target *target,
                               const struct record *record, struct batch *batch)
{
    static const enum change_kind kinds[] = {[EVENT_INSERT] = CHANGE_INSERT,
                                             [EVENT_UPDATE] = CHANGE_UPDATE,
                                             [EVENT_DELETE] = CHANGE_DELETE};
    const struct source *source = target->source;
    struct change change = {.kind = kinds[decoder->event.kind], .stamp = decoder->event.stamp};
    change.stamp.upstream = target->upstream;
    struct value key[MAX_KEY_COLUMNS];
    const char *problem;
    if (change.kind == CHANGE_DELETE) {
        change.values = memset(key, 0, source->key.count * sizeof *key);
        problem = find_key(decoder, source, record, key);
    } else {
        problem = read_row(decoder, source, record, batch, &change);
    }
    change.key = buffer_slice(&decoder->key);
    if (!problem && !(problem = find_other_key(decoder, source, record, &change)))
        add_pending(decoder, source, &change);
    return problem;
}

/* Deletes the message's row from a source that a switch has not chosen. */
static const char *read_eviction(struct decoder *decoder, const struct target *target,
                                 const struct record *record, struct batch *batch)
{
    struct event event = decoder->event;
    decoder->event.kind = EVENT_DELETE;
    if (event.kind == EVENT_INSERT || !event.before)
        decoder->event.before = event.after;
    const char *problem = read_change(decoder, target, record, batch);
    decoder->event = event;
    return problem;
}

static const char *read_switched(struct decoder *decoder, const struct record *record,
                                 struct batch *batch)
{
    const struct address *address = decoder->address;
    const char *name;
    const char *problem = decoder->switcher->choose(decoder->switcher, address->topic_switch,
                                                    record, &decoder->event, decoder->types, &name);
    if (problem)
        return problem;
    bool known = !*name;
    for (size_t index = 0; index < address->count; index++)
        known |= match_source_name(address->targets[index].source, name);
    if (!known)
        return arena_format(&decoder->converter.arena, "%s did not name a table with topic=\"%s\"",
                            address->topic_switch->function->name, record->topic);
    if (!*name)
        decoder->passed_over = "records that a switch sent nowhere";
    for (size_t index = 0; !problem && index < address->count; index++) {
        const struct target *target = &address->targets[index];
        if (match_source_name(target->source, name))
            problem = read_change(decoder, target, record, batch);
        else if (address->topic_switch->shares_keys)
            problem = read_eviction(decoder, target, record, batch);
    }
    return problem;
}

static const char *read_event(struct decoder *decoder, const struct record *record)
{
    static format_reader *const formats[] = {debezium_read, goldengate_read};
    const char *problem = NULL;
    const struct json *message = record->parsed;
    if (!message && record->value.size) {
        message = json_parse(decoder->value_parser, record->value, &problem);
        if (!message)
            return arena_format(&decoder->converter.arena, "not valid JSON: %s", problem);
    }
    if (message && !(message = connect_unwrap(&decoder->schemas, message, &decoder->types)))
        return "the schema is not valid JSON";
    decoder->is_tombstone = !message || message->kind == JSON_NULL;
    if (decoder->is_tombstone) {
        decoder->event = (struct event){.kind = EVENT_DELETE};
        return NULL;
    }
    for (size_t index = 0; index < COUNT_OF(formats); index++) {
        decoder->event = (struct event){0};
        if (formats[index](message, &decoder->event, &problem) != FORMAT_NOT_MINE)
            return problem;
    }
    return "the message is neither a Debezium nor a GoldenGate change";
}

static const char *read_changes(struct decoder *decoder, const struct record *record,
                                struct batch *batch)
{
    const struct address *address = decoder->address;
    const char *first_problem = address->refusal;
    if (address->topic_switch && !first_problem &&
        !(address->topic_switch->shares_keys && decoder->event.kind == EVENT_DELETE))
        return read_switched(decoder, record, batch);
    for (size_t index = 0; index < address->count; index++) {
        const char *problem = read_change(decoder, &address->targets[index], record, batch);
        first_problem = first_problem ? first_problem : problem;
    }
    return first_problem;
}

/* A tombstone only repeats the delete just before it. Judged by its message key if that had one,
 * and else by the key of the row. */
static void compare_with_last_delete(struct decoder *decoder, const struct record *record,
                                     uint64_t hash)
{
    if (!decoder->is_tombstone)
        decoder->delete_hash = decoder->delete_hash ? decoder->delete_hash : hash;
    else if (record->partition->last_delete == hash)
        decoder->repeats_delete = true;
}

static void begin_message(struct decoder *decoder)
{
    arena_reset(&decoder->converter.arena);
    connect_trim(&decoder->schemas);
    decoder->address = NULL;
    decoder->passed_over = NULL;
    decoder->repeats_delete = false;
    decoder->delete_hash = 0;
    decoder->pending.count = decoder->output.size = 0;
}

const char *decoder_read(struct decoder *decoder, const struct record *record, struct batch *batch)
{
    begin_message(decoder);
    if (record->damage)
        return record->damage;
    if (record->value.size + record->key.size > decoder->max_message_bytes)
        return arena_format(&decoder->converter.arena,
                            "the message is over the size limit of %zu MiB; raise --max-message-mb",
                            decoder->max_message_bytes / MIB);
    const char *problem = read_event(decoder, record);
    if (problem)
        return problem;

    struct event *event = &decoder->event;
    if (event->kind == EVENT_OTHER)
        decoder->passed_over = event->what;
    else if (decoder->is_tombstone && !record->partition && !record->key.data)
        decoder->passed_over = "tombstones saved without their keys";
    if (decoder->passed_over)
        return NULL;

    event->stamp.partition = record->partition ? record->partition->number : NO_PARTITION;
    decoder->address = address_find(&decoder->addresses, event, record->topic, batch);
    if (decoder->address->count == 0 && !decoder->address->refusal)
        decoder->passed_over = decoder->address->table;
    if (event->kind == EVENT_TRUNCATE)
        return decoder->address->refusal;

    problem = read_changes(decoder, record, batch);
    if (event->kind == EVENT_DELETE && record->partition) {
        if (record->key.size || !decoder->pending.count)
            compare_with_last_delete(decoder, record, hash_message_key(decoder, record->key));
        if (decoder->pending.count) {
            struct slice key = {decoder->output.data, decoder->pending.items[0].key_size};
            compare_with_last_delete(decoder, record, hash_bytes(key) | 1);
        }
    }
    return decoder->repeats_delete ? NULL : problem;
}

void decoder_accept(struct decoder *decoder, const struct record *record, struct batch *batch)
{
    if (record->partition)
        record->partition->last_delete = decoder->delete_hash;
    if (decoder->passed_over)
        tallies_add(&batch->passed_over, decoder->passed_over, 1);
    for (size_t index = 0; decoder->address && index < decoder->address->count; index++) {
        const struct target *target = &decoder->address->targets[index];
        struct batch_source *part = &batch->sources[target->source->id];
        part->ignored += decoder->repeats_delete;
        if (decoder->event.kind == EVENT_TRUNCATE) {
            part->truncate = decoder->event.stamp;
            part->truncate.upstream = target->upstream;
            part->truncates = batch->closed = true;
        }
    }
    if (decoder->repeats_delete)
        return;
    struct slice output = buffer_slice(&decoder->output);
    LIST_EACH (pending, decoder->pending) {
        struct slice key = take_bytes(&output, pending->key_size);
        batch_add_change(batch, pending->source, key, take_bytes(&output, pending->packed_size));
    }
}

const char *decoder_load_row(struct decoder *decoder, const struct source *source,
                             const struct result *rows, size_t row, int64_t read_after,
                             struct batch *batch)
{
    static const struct record nowhere = {0};
    begin_message(decoder);
    struct image image = image_of_row(rows, row, &decoder->converter);
    decoder->event = (struct event){.kind = EVENT_INSERT, .after = image.object};
    decoder->types = image.types;
    struct change change = {
        .kind = CHANGE_LOAD, .stamp.partition = NO_PARTITION, .read_after = read_after};
    const char *problem = read_row(decoder, source, &nowhere, batch, &change);
    if (problem)
        return problem;
    change.key = buffer_slice(&decoder->key);
    add_pending(decoder, source, &change);
    decoder_accept(decoder, &nowhere, batch);
    return NULL;
}
