#include "decode/decoder.h"

#include "decode/decoding.h"
#include "decode/formats.h"

struct decoder *decoder_new(const struct staging *staging, struct catalog *catalog,
                            size_t max_message_bytes, struct switcher *switcher)
{
    struct decoder *decoder = memory_new(1, sizeof *decoder);
    decoder->staging = staging;
    decoder->switcher = switcher;
    decoder->max_message_bytes = max_message_bytes;
    decoder->addresses = (struct address_book){.staging = staging, .catalog = catalog};
    decoder->maxwell_parser = json_parser_new();
    decoder->readers = memory_new(staging->sources.count, sizeof(struct image_reader *));
    LIST_EACH (source, staging->sources)
        decoder->readers[(*source)->id] = image_reader_new(*source, catalog, &decoder->converter);
    return decoder;
}

void decoder_use_registry(struct decoder *decoder, struct registry *registry)
{
    decoder->values.frames.registry = decoder->keys.frames.registry = registry;
}

void decoder_free(struct decoder *decoder)
{
    if (!decoder)
        return;
    LIST_EACH (source, decoder->staging->sources)
        image_reader_free(decoder->readers[(*source)->id]);
    free(decoder->readers);
    address_book_free(&decoder->addresses);
    payload_reader_free(&decoder->values);
    payload_reader_free(&decoder->keys);
    converter_free(&decoder->converter);
    json_parser_free(decoder->maxwell_parser);
    buffer_free(&decoder->key);
    buffer_free(&decoder->other_key);
    buffer_free(&decoder->output);
    free(decoder->pending.items);
    free(decoder);
}

void decoder_set_adapter(struct decoder *decoder, struct adapter *adapter)
{
    decoder->adapter = adapter;
}

static const char *read_event(struct decoder *decoder, const struct record *record)
{
    struct payload value = payload_read_value(&decoder->values, record, &decoder->converter.arena);
    decoder->may_retry = value.may_pass;
    if (value.problem)
        return value.problem;
    decoder->types = value.types;
    decoder->is_tombstone = !value.json || value.json->kind == JSON_NULL;
    if (decoder->is_tombstone) {
        tombstones_read(decoder, record);
        return NULL;
    }
    const char *problem =
        formats_read(value.json, record, &decoder->converter.arena, &decoder->event);
    decoder->deletes_by_tombstone = decoder->event.deletes_by_tombstone;
    if (decoder->event.types)
        decoder->types = decoder->event.types;
    return problem;
}

static const char *read_row(struct decoder *decoder, const struct record *record,
                            struct batch *batch)
{
    const struct address *address = decoder->address;
    const char *first_problem = address->refusal;
    if (address->topic_switch && !first_problem &&
        !(address->topic_switch->shares_keys && decoder->event.kind == EVENT_DELETE))
        return switched_read(decoder, record, batch);
    for (size_t index = 0; index < address->count; index++) {
        const char *problem = changes_read(decoder, &address->targets[index], record, batch);
        first_problem = first_problem ? first_problem : problem;
    }
    return first_problem;
}

/* A bad row does not hold back the others in its message. */
static const char *read_rows(struct decoder *decoder, const struct record *record,
                             struct batch *batch)
{
    struct event *event = &decoder->event;
    const char *first_problem = NULL;
    for (size_t index = 0;; index++) {
        const char *problem = read_row(decoder, record, batch);
        if (problem && !first_problem)
            first_problem = event->more_count
                                ? arena_format(event->arena, "row %zu: %s", index + 1, problem)
                                : problem;
        if (index == event->more_count)
            return first_problem;
        event->before = event->more[index].before;
        event->after = event->more[index].after;
    }
}

static const char *read_changes(struct decoder *decoder, const struct record *record,
                                struct batch *batch)
{
    const struct address *address = decoder->address =
        address_find(&decoder->addresses, &decoder->event, record->topic, batch);
    if (address->count == 0 && !address->refusal)
        decoder->passed_over = address->table;
    return decoder->event.kind == EVENT_TRUNCATE ? address->refusal
                                                 : read_rows(decoder, record, batch);
}

static void begin_message(struct decoder *decoder)
{
    arena_reset(&decoder->converter.arena);

    decoder->address = NULL;
    decoder->types = NULL;
    decoder->passed_over = NULL;
    decoder->repeats_delete = decoder->may_retry = decoder->is_adapted = false;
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
    if (event->kind == EVENT_OTHER) {
        decoder->passed_over = event->what;
        return NULL;
    }

    event->stamp.partition = record->partition ? record->partition->number : NO_PARTITION;
    event->stamp.retried = record->letter != 0;
    event->stamp.letters_before = record->letter ? record->letter - 1 : batch_last_letter(batch);
    if ((decoder->is_adapted = decoder->adapter))
        problem = decoder->adapter->adapt(decoder->adapter, record, event, &decoder->types,
                                          &decoder->passed_over);
    if (!problem && !decoder->passed_over)
        problem = read_changes(decoder, record, batch);
    if (event->kind == EVENT_DELETE)
        tombstones_pair(decoder, record);
    if (decoder->may_retry)
        return "its key cannot be read yet";
    return decoder->repeats_delete ? NULL : problem;
}

bool decoder_may_retry(const struct decoder *decoder)
{
    return decoder->may_retry;
}

static bool is_wanted(const struct record *record, size_t source)
{
    return !record->only_sources || bits_has(record->only_sources, source);
}

void decoder_accept(struct decoder *decoder, const struct record *record, struct batch *batch)
{
    if (decoder->is_adapted)
        decoder->adapter->accept(decoder->adapter, record);
    if (record_last_delete(record))
        *record_last_delete(record) = decoder->delete_hash;
    if (decoder->passed_over && !record->is_backfill)
        tallies_add(&batch->passed_over, decoder->passed_over, 1);
    for (size_t index = 0; decoder->address && index < decoder->address->count; index++) {
        const struct target *target = &decoder->address->targets[index];
        if (!is_wanted(record, target->source->id))
            continue;
        struct batch_source *part = &batch->sources[target->source->id];
        part->ignored += decoder->repeats_delete;
        if (decoder->event.snapshot_mark) {
            struct sighting seen = {.source = target->source->id,
                                    .stamp = decoder->event.stamp,
                                    .mark = decoder->event.snapshot_mark};
            seen.stamp.upstream = target->upstream;
            sighting_add(decoder->addresses.catalog, batch, record, seen);
        }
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
        struct slice packed = take_bytes(&output, pending->packed_size);
        if (is_wanted(record, pending->source))
            batch_add_change(batch, pending->source, key, packed);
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
    const char *problem = changes_load(decoder, source, &nowhere, read_after, batch);
    if (!problem)
        decoder_accept(decoder, &nowhere, batch);
    return problem;
}
