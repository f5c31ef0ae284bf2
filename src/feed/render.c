#include "base/json_write.h"
#include "base/key.h"
#include "feed/columns.h"
#include "feed/rendering.h"
#include "store/layout.h"

#include <librdkafka/rdkafka.h>

struct renderer *renderer_open(struct store *store, enum feed_form form, int partitions)
{
    struct renderer *renderer = memory_new(1, sizeof *renderer);
    renderer->store = store;
    renderer->form = form;
    renderer->partitions = partitions;
    renderer->instances = instances_open(store);
    LIST_EACH (table, store->staging->tables) {
        if (form == FEED_DOCUMENTS && (*table)->parent)
            continue;
        struct tree_shape route = layout_route((*table)->route);
        renderer->subjects[table_signal(*table)] = (struct subject){
            .table = *table,
            .source = (*table)->source,
            .route = tree_open(&store->db, &route),
            .linked = linked_open_narrow(&store->db, *table, (*table)->source->key.count)};
    }
    if (form == FEED_DOCUMENTS)
        return renderer;
    LIST_EACH (reference, store->staging->references)
        renderer->subjects[(*reference)->signal] =
            (struct subject){.reference = *reference, .source = (*reference)->source};
    LIST_EACH (local, store->staging->locals)
        renderer->subjects[(*local)->signal] =
            (struct subject){.table = (*local)->lu->root, .local = *local};
    return renderer;
}

void renderer_close(struct renderer *renderer)
{
    if (!renderer)
        return;
    for (struct subject *subject = renderer->subjects; subject < renderer->subjects + MAX_BITS;
         subject++) {
        tree_close(subject->rows);
        tree_close(subject->route);
        linked_close(subject->linked);
        free(subject->row.values);
    }
    instances_close(renderer->instances);
    buffer_free(&renderer->key);
    buffer_free(&renderer->value);
    buffer_free(&renderer->scratch);
    arena_free(&renderer->arena);
    free(renderer);
}

void renderer_rest(struct renderer *renderer)
{
    for (struct subject *subject = renderer->subjects; subject < renderer->subjects + MAX_BITS;
         subject++) {
        if (!subject->source)
            continue;
        tree_finish(subject->rows);
        tree_finish(subject->route);
        if (subject->linked)
            linked_finish(subject->linked);
    }
    instances_rest(renderer->instances);
}

int32_t feed_partition_of(struct slice iid, int partitions)
{
    return rd_kafka_msg_partitioner_murmur2(NULL, iid.data, iid.size, partitions, NULL, NULL);
}

static bool read_row(struct renderer *renderer, struct subject *subject, struct slice key)
{
    size_t width = store_width(renderer->store, subject->source);
    if (subject->width != width) {
        struct tree_shape shape = layout_rows(subject->source, width);
        tree_close(subject->rows);
        subject->rows = tree_open(&renderer->store->db, &shape);
        subject->row.values = memory_resize(subject->row.values, width * sizeof(struct value));
        subject->width = width;
    }
    if (!tree_seek(subject->rows, key, subject->source->key.count))
        return false;
    row_read(subject->rows, &subject->row, width);
    return true;
}

static bool is_in_instance(struct renderer *renderer, const struct subject *subject,
                           struct slice key, struct slice iid_key)
{
    const struct columns *link = &subject->table->link;
    struct buffer *scratch = &renderer->scratch;
    scratch->size = 0;
    if (!key_add_columns(scratch, subject->row.values, link->at, link->count))
        return false;
    size_t link_size = scratch->size;
    buffer_add(scratch, iid_key);
    if (!tree_seek(subject->route, buffer_slice(scratch), link->count + 1))
        return false;
    scratch->size = link_size;
    buffer_add(scratch, key);
    return linked_shows(subject->linked, buffer_slice(scratch));
}

/* JSON has no binary, so a list of names tells base64 from text. */
static void write_columns(struct buffer *out, const char *label, const char *const *names,
                          const struct value *values, size_t count)
{
    bool has_binary = false;
    json_write_name(out, slice_of(label));
    buffer_add_byte(out, '{');
    for (size_t column = 0; column < count; column++) {
        if (!value_is_known(&values[column]))
            continue;
        json_write_name(out, slice_of(names[column]));
        json_write_value(out, &values[column]);
        has_binary |= values[column].kind == VALUE_BLOB;
    }
    buffer_add_text(out, has_binary ? "},\"binary\":[" : "}");
    for (size_t column = 0; has_binary && column < count; column++) {
        if (values[column].kind != VALUE_BLOB)
            continue;
        json_write_comma(out);
        json_write_string(out, slice_of(names[column]));
    }
    buffer_add_text(out, has_binary ? "]" : "");
}

static bool render_row(struct renderer *renderer, struct subject *subject, struct slice key,
                       struct slice iid_key)
{
    const struct source *source = subject->source;
    const char *const *names = renderer->store->catalog.sources[source->id].columns.items;
    struct value values[MAX_KEY_COLUMNS];
    struct slice rest = key;
    for (size_t column = 0; column < source->key.count; column++)
        values[column] = key_take(&rest, &renderer->arena);
    write_columns(&renderer->key, "key", names, values, source->key.count);
    if (!read_row(renderer, subject, key) ||
        (subject->table && !is_in_instance(renderer, subject, key, iid_key)))
        return false;
    size_t first = source_first_shown(source);
    write_columns(&renderer->value, "row", names + first, subject->row.values + first,
                  subject->width - first);
    if (renderer->store->staging->role == ROLE_FINDER)
        columns_write_lacking(&renderer->value, names, &subject->row, subject->width);
    return true;
}

static void start_key(struct renderer *renderer, const struct subject *subject, struct slice iid)
{
    struct buffer *key = &renderer->key;
    key->size = 0;
    buffer_add_byte(key, '{');
    if (subject->reference) {
        json_write_text_member(key, "reference", subject->reference->name);
        return;
    }
    json_write_text_member(key, "lu", subject->table->lu->name);
    json_write_name(key, slice_of("iid"));
    json_write_string(key, iid);
    if (renderer->form == FEED_ROWS)
        json_write_text_member(key, "table",
                               subject->local ? subject->local->name : subject->table->name);
}

struct feed_message renderer_render(struct renderer *renderer, struct slice mark)
{
    arena_reset(&renderer->arena);
    struct subject *subject = &renderer->subjects[(size_t)key_take(&mark, NULL).integer % MAX_BITS];
    bool is_row = renderer->form == FEED_ROWS && subject->source;
    struct slice key =
        take_bytes(&mark, is_row ? key_prefix(mark, subject->source->key.count).size : 0);
    struct slice iid_key = mark;
    struct value iid_value =
        subject->reference ? (struct value){0} : key_take(&mark, &renderer->arena);
    struct slice iid = value_bytes(&iid_value);
    start_key(renderer, subject, iid);

    struct buffer *value = &renderer->value;
    value->size = 0;
    bool exists;
    if (renderer->form == FEED_DOCUMENTS) {
        exists = instances_write(renderer->instances, subject->table->lu,
                                 arena_copy(&renderer->arena, iid).data, value);
    } else {
        buffer_add(value, buffer_slice(&renderer->key));
        buffer_add_text(value, is_row ? "" : ",\"rows\":");
        exists = is_row
                     ? render_row(renderer, subject, key, iid_key)
                     : instances_write_local(renderer->instances, subject->local, iid_key, value);
        buffer_add_byte(value, '}');
    }
    buffer_add_byte(&renderer->key, '}');
    return (struct feed_message){
        subject->reference ? EVERY_PARTITION : feed_partition_of(iid, renderer->partitions),
        buffer_slice(&renderer->key), exists ? buffer_slice(value) : (struct slice){0}};
}
