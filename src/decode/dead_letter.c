#include "decode/dead_letter.h"

#include "base/hash.h"
#include "base/json_write.h"
#include "decode/payload.h"
#include "staging/match.h"

struct censor {
    LIST(const char *) names;
    size_t max_parsed_bytes;
    struct json_parser *parser;
    struct payload_reader avro;
    struct buffer out;
    bool guessed; /* it left out a string that may have been a kept column's */
};

/* A topic that is not known, or that is no table's by its name, could carry any table. */
static void find_dropped_names(struct censor *censor, const struct staging *staging,
                               const char *topic)
{
    bool claimed = false;
    LIST_EACH (source, staging->sources)
        claimed |= topic && match_topic_name(*source, topic);
    LIST_EACH (source, staging->sources)
        if (claimed ? match_topic(*source, topic) : match_allows_topic(*source, topic))
            LIST_EACH (name, (*source)->dropped)
                LIST_ADD(censor->names, *name);
}

/* Also a string that mentions such a column: it may be a whole message, encoded once more. */
static bool is_dropped(void *context, const struct json *node)
{
    struct censor *censor = context;
    bool may_hold_json = node->kind == JSON_STRING && memchr(node->text.data, '{', node->text.size);
    LIST_EACH (name, censor->names) {
        struct slice wanted = slice_of(*name);
        if (slice_equal_folded(node->name, wanted))
            return true;
        for (size_t at = 0; may_hold_json && at + wanted.size <= node->text.size; at++)
            if (slice_equal_folded((struct slice){node->text.data + at, wanted.size}, wanted))
                return censor->guessed = true;
    }
    return false;
}

static void write_kept(struct censor *censor, const struct json *node)
{
    struct buffer *out = &censor->out;
    if (node->kind == JSON_STRING) {
        json_write_string(out, node->text);
    } else if (node->span == 1) {
        buffer_add(out, node->text);
    } else {
        buffer_add_byte(out, node->kind == JSON_OBJECT ? '{' : '[');
        JSON_EACH (member, node) {
            if (is_dropped(censor, member))
                continue;
            if (node->kind == JSON_OBJECT)
                json_write_name(out, member->name);
            else
                json_write_comma(out);
            write_kept(censor, member);
        }
        buffer_add_byte(out, node->kind == JSON_OBJECT ? '}' : ']');
    }
}

/* Still Avro of the same schema, so that it can be applied later. */
static struct slice blanked(struct censor *censor, struct slice bytes, struct frame frame)
{
    const struct framed_schema *schema = frames_find(&censor->avro.frames, frame.id, false);
    struct avro_censor hook = {is_dropped, censor, &censor->out};
    censor->avro.avro.censor = &hook;
    censor->out.size = 0;
    buffer_add(&censor->out, take_bytes(&bytes, bytes.size - frame.datum.size));
    bool is_known = schema && schema->type &&
                    json_is(avro_read(&censor->avro.avro, schema->type, frame.datum), JSON_OBJECT);
    censor->avro.avro.censor = NULL;
    return is_known ? buffer_slice(&censor->out) : (struct slice){0};
}

/* None if there is something to drop and no telling where it is. */
static struct slice censored(struct censor *censor, struct slice text, struct frame frame)
{
    if (censor->names.count == 0 || text.size == 0)
        return text;
    if (frame.id.data && text.size <= censor->max_parsed_bytes)
        return blanked(censor, text, frame);
    if (!censor->parser)
        censor->parser = json_parser_new();
    const char *problem;
    const struct json *json =
        text.size <= censor->max_parsed_bytes ? json_parse(censor->parser, text, &problem) : NULL;
    if (!json_is(json, JSON_OBJECT))
        return (struct slice){0};
    censor->out.size = 0;
    write_kept(censor, json);
    return buffer_slice(&censor->out);
}

static void write_header_value(struct buffer *out, struct slice value)
{
    bool is_text = json_is_utf8(value);
    struct value shown = value_of_bytes(!value.data ? VALUE_NULL
                                        : is_text   ? VALUE_TEXT
                                                    : VALUE_BLOB,
                                        value);
    buffer_add_text(out, is_text ? "" : "{\"base64\":");
    json_write_value(out, &shown);
    buffer_add_text(out, is_text ? "" : "}");
}

/* As kcat writes them: a flat array of names and values. A binary one is {"base64":"..."}. */
static struct slice kept_headers(struct censor *censor, const struct record *record,
                                 struct arena *arena)
{
    if (record->header_count == 0)
        return (struct slice){0};
    struct buffer out = {0};
    buffer_add_byte(&out, '[');
    for (size_t index = 0; index < record->header_count; index++) {
        struct slice value = record->headers[index].value;
        if (!frame_is_in_header(&record->headers[index]))
            value = censored(censor, value, frame_of_key(record, value));
        json_write_comma(&out);
        json_write_string(&out, record->headers[index].name);
        json_write_comma(&out);
        write_header_value(&out, value);
    }
    buffer_add_byte(&out, ']');
    struct slice headers = arena_copy(arena, buffer_slice(&out));
    buffer_free(&out);
    return headers;
}

void dead_letter_add(struct batch *batch, const struct staging *staging, struct registry *registry,
                     const struct record *record, const char *reason, size_t max_parsed_bytes)
{
    struct arena *arena = &batch->arena;
    struct censor censor = {.max_parsed_bytes = max_parsed_bytes, .avro.frames.registry = registry};
    find_dropped_names(&censor, staging, record->topic);
    struct dead_letter letter = {
        .origin = record_origin(record, arena),
        .reason = arena_copy(arena, slice_of(reason)).data,
        .topic = arena_copy(arena, slice_of(record->topic)).data,
        .partition = record->partition ? record->partition->number : NO_PARTITION,
        .offset = record->offset,
        .value = arena_copy(arena, censored(&censor, record->value, frame_of_value(record))),
    };
    if (letter.value.data || !record->value.data) {
        letter.key =
            arena_copy(arena, censored(&censor, record->key, frame_of_key(record, record->key)));
        letter.headers = kept_headers(&censor, record, arena);
    }
    letter.damaged = record->damage || censor.guessed || (record->value.data && !letter.value.data);
    letter.place = record->partition ? record->offset : record->line;
    letter.digest = hash_chain(hash_bytes(slice_of(letter.origin)), record_hash(record));
    LIST_ADD(batch->dead_letters, letter);
    json_parser_free(censor.parser);
    payload_reader_free(&censor.avro);
    buffer_free(&censor.out);
    free(censor.names.items);
}
