/* One row of an event, to the packed change that it makes to one source. */
#include "decode/decoding.h"

static const char *read_row(struct decoder *decoder, const struct source *source,
                            const struct json *row, const struct record *record,
                            struct batch *batch, struct change *change)
{
    struct image_reader *reader = decoder->readers[source->id];
    struct image after = {row, decoder->types, decoder->event.has_markers};
    if (!after.object)
        return "an insert or update needs its row as an object under \"after\"";
    const char *problem = image_read(reader, &after, &change->values);
    if (problem ||
        (!source->keyless && (problem = keys_find(decoder, source, record, change->values))))
        return problem;
    for (size_t index = 0; change->kind != CHANGE_UPDATE && index < source->routed_count; index++)
        if (change->values[index].kind == VALUE_ABSENT && source->columns.items[index].required)
            return arena_format(&decoder->converter.arena,
                                "an insert into %s lacks its link or IID column \"%s\"; check its "
                                "name in staging.xml, and that the source sends it",
                                source->pattern, source->columns.items[index].name);
    problem = image_add_new_columns(reader, &after, batch, &change->values, &change->width);
    return problem || !source->keyless ? problem : keyless_make_key(decoder, source, change);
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

static const char *add_row(struct decoder *decoder, const struct source *source,
                           const struct json *row, const struct record *record, struct batch *batch,
                           struct change change)
{
    const char *problem = read_row(decoder, source, row, record, batch, &change);
    change.key = buffer_slice(&decoder->key);
    if (!problem)
        add_pending(decoder, source, &change);
    return problem;
}

/* An update is the delete of one row and the insert of another: both, or neither. */
static const char *read_keyless(struct decoder *decoder, const struct source *source,
                                const struct record *record, struct batch *batch,
                                struct change change)
{
    const struct event *event = &decoder->event;
    if (decoder->is_tombstone)
        return NULL;
    if (event->kind == EVENT_INSERT)
        return add_row(decoder, source, event->after, record, batch, change);
    if (!keyless_has_whole_before(event))
        return KEYLESS_NEEDS_WHOLE_ROWS;
    size_t pending = decoder->pending.count;
    size_t output = decoder->output.size;
    change.kind = CHANGE_DELETE;
    const char *problem = add_row(decoder, source, event->before, record, batch, change);
    if (problem || event->kind == EVENT_DELETE)
        return problem;
    change.kind = CHANGE_INSERT;
    problem = add_row(decoder, source, event->after, record, batch, change);
    if (problem || slice_starts_with(slice_from(buffer_slice(&decoder->output), output),
                                     buffer_slice(&decoder->key))) {
        decoder->pending.count = pending;
        decoder->output.size = output;
    }
    return problem;
}

const char *changes_read(struct decoder *decoder, const struct target *target,
                         const struct record *record, struct batch *batch)
{
    static const enum change_kind kinds[] = {[EVENT_INSERT] = CHANGE_INSERT,
                                             [EVENT_UPDATE] = CHANGE_UPDATE,
                                             [EVENT_DELETE] = CHANGE_DELETE};
    const struct source *source = target->source;
    struct change change = {.kind = kinds[decoder->event.kind], .stamp = decoder->event.stamp};
    change.stamp.upstream = target->upstream;
    if (source->keyless)
        return read_keyless(decoder, source, record, batch, change);
    struct value key[MAX_KEY_COLUMNS];
    const char *problem;
    if (change.kind == CHANGE_DELETE) {
        change.values = memset(key, 0, source->key.count * sizeof *key);
        problem = keys_find(decoder, source, record, key);
    } else {
        problem = read_row(decoder, source, decoder->event.after, record, batch, &change);
    }
    change.key = buffer_slice(&decoder->key);
    if (!problem && !(problem = keys_find_other(decoder, source, record, &change)))
        add_pending(decoder, source, &change);
    return problem;
}

const char *changes_load(struct decoder *decoder, const struct source *source,
                         const struct record *record, int64_t read_after, struct batch *batch)
{
    struct change change = {
        .kind = CHANGE_LOAD, .stamp.partition = NO_PARTITION, .read_after = read_after};
    change.stamp.letters_before = batch_last_letter(batch);
    return add_row(decoder, source, decoder->event.after, record, batch, change);
}
