#include "rules/preview.h"

#include "base/json_write.h"
#include "decode/convert.h"
#include "rules/site.h"
#include "rules/tailor.h"
#include "sync/switch.h"

/* Stands between the decoder and the rules, and writes down what passes. */
struct onlooker {
    struct adapter base;
    struct site *site;
    struct buffer *out;
};

static bool is_hidden(const struct staging *staging, struct slice column)
{
    LIST_EACH (source, staging->sources)
        if (source_drops(*source, column))
            return true;
    return false;
}

static void write_image(const struct onlooker *onlooker, const char *name,
                        const struct json *object)
{
    struct buffer *out = onlooker->out;
    if (!object)
        return;
    json_write_name(out, slice_of(name));
    buffer_add_byte(out, '{');
    JSON_EACH (member, object) {
        if (is_hidden(&onlooker->site->ruleset->staging, member->name))
            continue;
        json_write_name(out, member->name);
        if (member->kind == JSON_NULL)
            buffer_add_text(out, "null");
        else
            convert_write_as_sent(out, member);
    }
    buffer_add_byte(out, '}');
}

static void write_rows(const struct onlooker *onlooker, const char *name, const struct event *event)
{
    static const char *const kinds[] = {"insert", "update", "delete", "truncate", "other"};
    struct buffer *out = onlooker->out;
    json_write_name(out, slice_of(name));
    buffer_add_byte(out, '[');
    for (size_t index = 0; event && index <= event->more_count; index++) {
        struct row_images row = event_row(event, index);
        json_write_comma(out);
        buffer_add_byte(out, '{');
        json_write_text_member(out, "operation", kinds[event->kind]);
        write_image(onlooker, "before", row.before);
        write_image(onlooker, "after", row.after);
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
}

static const char *adapt(struct adapter *adapter, const struct record *record, struct event *event,
                         const struct row_types **types, const char **passed_over)
{
    const struct onlooker *onlooker = (struct onlooker *)adapter;
    struct adapter *tailor = onlooker->site->tailor;
    write_rows(onlooker, "sent", event);
    const char *problem = tailor->adapt(tailor, record, event, types, passed_over);
    write_rows(onlooker, "adapted", problem || *passed_over ? NULL : event);
    return problem;
}

static const char *adapt_key(struct adapter *adapter, const struct source *source,
                             const struct json *bare, struct image *key)
{
    struct adapter *tailor = ((struct onlooker *)adapter)->site->tailor;
    return tailor->adapt_key(tailor, source, bare, key);
}

static void write_preview(struct site *site, const struct record *record, struct buffer *out)
{
    struct onlooker onlooker = {{adapt, adapt_key, NULL}, site, out};
    struct batch *batch = batch_new(site->staging->sources.count);
    decoder_set_adapter(site->decoder, &onlooker.base);
    buffer_add_byte(out, '{');
    json_write_text_member(out, "origin", record_origin(record, &batch->arena));
    const char *problem = decoder_read(site->decoder, record, batch);
    decoder_set_adapter(site->decoder, NULL);
    if (problem)
        json_write_text_member(out, "problem", problem);

    struct rule_uses uses = {0};
    site->tailor->accept(site->tailor, record);
    tailor_take_uses(site->tailor, &uses, &batch->arena);
    json_write_name(out, slice_of("rules"));
    buffer_add_byte(out, '[');
    LIST_EACH (use, uses.all) {
        json_write_comma(out);
        json_write_string(out, slice_of(use->rule));
    }
    buffer_add_text(out, "]}");
    free(uses.all.items);
    batch_free(batch);
}

bool preview_write(struct store *store, struct registry *registry, const struct record *record,
                   struct buffer *out, struct error *error)
{
    struct switcher *switcher = switch_open(store->staging, store->environment, error);
    if (!switcher)
        return false;
    struct catalog catalog;
    store_load_catalog(store, &catalog);
    struct decoder *decoder = decoder_new(store->staging, &catalog, MAX_LINE_BYTES, switcher);
    decoder_use_registry(decoder, registry);
    struct site *site = site_open(store, decoder, &catalog, NULL, error);
    if (site)
        write_preview(site, record, out);
    site_close(site);
    decoder_free(decoder);
    catalog_free(&catalog);
    switch_close(switcher);
    return error->status == STATUS_OK;
}
