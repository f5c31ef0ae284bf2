#include "registry/registry.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/json.h"
#include "base/json_write.h"
#include "base/log.h"
#include "base/map.h"

enum {
    AWAIT_MS = 50,
    FIRST_PAUSE_MS = 100,
    MAX_PAUSE_MS = 10000,
    LOG_OUTAGE_EVERY_MS = 60000,
    /* One denial may come from a replica that lags. */
    DENIALS_TO_BELIEVE = 2,
    PAUSE_AFTER_DENIAL_MS = 200,
    REMEMBER_DENIALS_MS = 60000,
};

struct entry {
    struct schema_document document; /* its text may be none */
    bool is_confirmed;               /* by the registry or a capture, in this process */
    int denials;
    int64_t denied_ms;
};

struct registry {
    struct registry_client *client; /* or NULL */
    bool is_switched_off;
    struct arena arena;
    struct map entries;
    LIST(struct entry *) unsaved;
    int64_t generation;
    struct json_parser *parser;
    struct buffer text;

    struct entry *asked; /* the request under way, or NULL */
    int64_t pause_ms;    /* 0 unless there is an outage */
    int64_t resume_ms, logged_ms;
    struct buffer outage;
    struct error failure;
};

struct registry *registry_new(void)
{
    struct registry *registry = memory_new(1, sizeof *registry);
    registry->parser = json_parser_new();
    return registry;
}

void registry_free(struct registry *registry)
{
    if (!registry)
        return;
    registry_client_free(registry->client);
    arena_free(&registry->arena);
    map_free(&registry->entries);
    free(registry->unsaved.items);
    json_parser_free(registry->parser);
    buffer_free(&registry->text);
    buffer_free(&registry->outage);
    free(registry);
}

bool registry_configure(struct registry *registry, const struct registry_settings *settings,
                        struct error *error)
{
    registry_client_free(registry->client);
    registry->client = NULL;
    registry->asked = NULL;
    registry->pause_ms = registry->resume_ms = 0;
    registry->is_switched_off = settings->urls && strcasecmp(settings->urls, NO_REGISTRY) == 0;
    return !settings->urls || registry->is_switched_off ||
           (registry->client = registry_client_new(settings, error));
}

static struct entry *entry_at(struct registry *registry, struct slice path)
{
    struct entry *entry = map_get(&registry->entries, path);
    if (!entry) {
        entry = arena_new(&registry->arena, sizeof *entry);
        entry->document.path = arena_copy(&registry->arena, path);
        map_put(&registry->entries, entry->document.path, entry);
    }
    return entry;
}

static const struct json *parse(struct registry *registry, struct slice text)
{
    const char *problem;
    return text.size ? json_parse(registry->parser, text, &problem) : NULL;
}

/* Without the members that differ from one reply to the next. None if it holds no schema. */
static struct slice essence_of(struct registry *registry, struct slice reply)
{
    const struct json *json = parse(registry, reply);
    const struct json *schema = json_get(json, "schema");
    if (!json_is(schema, JSON_STRING))
        return (struct slice){0};
    struct slice type = json_get_text(json, "schemaType");
    const struct json *references = json_get(json, "references");
    struct buffer *out = &registry->text;
    out->size = 0;
    buffer_add_text(out, "{\"schemaType\":");
    json_write_string(out, type.size ? type : slice_of("AVRO"));
    json_write_name(out, slice_of("schema"));
    json_write_string(out, schema->text);
    if (json_is(references, JSON_ARRAY) && references->span > 1) {
        json_write_name(out, references->name);
        json_write_laid_out(out, references->text, false);
    }
    buffer_add_byte(out, '}');
    return buffer_slice(out);
}

static bool confirm(struct registry *registry, struct entry *entry, struct slice reply)
{
    struct slice text = essence_of(registry, reply);
    if (!text.data)
        return false;
    entry->is_confirmed = true;
    if (slice_equal(text, entry->document.text))
        return true;
    if (entry->document.text.data) {
        registry->generation++;
        log_write(LEVEL_WARNING,
                  "%s is not the schema that it was before, so the registry is another; going on "
                  "with the new schema",
                  entry->document.path.data);
    }
    entry->document.text = arena_copy(&registry->arena, text);
    LIST_ADD(registry->unsaved, entry);
    return true;
}

static void back_off(struct registry *registry, const char *problem, int64_t now_ms)
{
    registry->outage.size = 0;
    buffer_format(&registry->outage, "the Schema Registry at %s is out of reach: %s",
                  registry_client_name(registry->client), problem);
    if (!registry_client_move_on(registry->client))
        return;
    if (!registry->pause_ms || now_ms - registry->logged_ms >= LOG_OUTAGE_EVERY_MS) {
        registry->logged_ms = now_ms;
        log_write(LEVEL_WARNING, "%s. A message whose schema is not in the store waits for it",
                  buffer_text(&registry->outage));
    }
    int64_t pause_ms = registry->pause_ms ? 2 * registry->pause_ms : FIRST_PAUSE_MS;
    registry->pause_ms = pause_ms < MAX_PAUSE_MS ? pause_ms : MAX_PAUSE_MS;
    registry->resume_ms = now_ms + registry->pause_ms;
}

/* A registry's own "not found" has a code such as 40403. A wrong URL gets a plain 404. */
static bool is_denial(struct registry *registry, const struct registry_reply *reply)
{
    if (reply->status != 404)
        return false;
    struct slice code = json_get_text(parse(registry, reply->body), "error_code");
    return code.size > 3 && slice_starts_with(code, slice_of("404"));
}

static void take_reply(struct registry *registry, struct entry *entry,
                       const struct registry_reply *reply)
{
    int64_t now_ms = clock_steady_ms();
    const char *name = registry_client_name(registry->client);
    if (reply->may_pass) {
        back_off(registry, reply->problem, now_ms);
        return;
    }
    if (registry->pause_ms)
        log_write(LEVEL_NOTE, "the Schema Registry at %s answers again", name);
    registry->pause_ms = 0;
    if (is_denial(registry, reply)) {
        entry->denials++;
        entry->denied_ms = now_ms;
    } else if (reply->status == 401 || reply->status == 403) {
        error_set(&registry->failure, STATUS_USAGE,
                  "the Schema Registry at %s refuses to give %s (%s); check "
                  "--schema-registry-user and --schema-registry-password",
                  name, entry->document.path.data, reply->problem);
    } else if (reply->problem || !confirm(registry, entry, reply->body)) {
        error_set(&registry->failure, STATUS_USAGE,
                  "cannot get %s from the Schema Registry at %s: %s; check --schema-registry%s",
                  entry->document.path.data, name,
                  reply->problem ? reply->problem : "the reply holds no schema",
                  reply->status ? "" : " and its certificate options");
    }
}

static void ask(struct registry *registry, struct entry *entry)
{
    int64_t now_ms = clock_steady_ms();
    int64_t quiet_ms =
        entry->denials >= DENIALS_TO_BELIEVE ? REMEMBER_DENIALS_MS : PAUSE_AFTER_DENIAL_MS;
    if (entry->denials && now_ms - entry->denied_ms < quiet_ms)
        return;
    entry->denials %= DENIALS_TO_BELIEVE;
    if (!registry->asked && now_ms >= registry->resume_ms) {
        registry->asked = entry;
        registry_client_ask(registry->client, entry->document.path.data);
    }
    struct registry_reply reply;
    if (registry->asked && registry_client_await(registry->client, AWAIT_MS, &reply)) {
        take_reply(registry, registry->asked, &reply);
        registry->asked = NULL;
    }
}

enum lookup registry_find(struct registry *registry, const char *path, bool is_needed,
                          struct slice *text)
{
    if (!registry->client && !map_get(&registry->entries, slice_of(path))) {
        if (!is_needed || registry->is_switched_off)
            return LOOKUP_UNKNOWN;
        error_set(&registry->failure, STATUS_USAGE,
                  "a message needs %s from a Schema Registry; give --schema-registry URL, or "
                  "--schema-registry " NO_REGISTRY " to keep such messages as dead letters",
                  path);
        return LOOKUP_LATER;
    }
    struct entry *entry = entry_at(registry, slice_of(path));
    if (registry->client && !entry->is_confirmed)
        ask(registry, entry);
    *text = entry->document.text;
    bool is_unanswered = !registry->client || registry->pause_ms || entry->denials;
    if (registry->failure.status != STATUS_OK)
        return LOOKUP_LATER;
    if (entry->is_confirmed || (text->data && is_unanswered))
        return LOOKUP_FOUND;
    return !registry->client || entry->denials >= DENIALS_TO_BELIEVE ? LOOKUP_UNKNOWN
                                                                     : LOOKUP_LATER;
}

bool registry_ok(struct registry *registry, struct error *error)
{
    if (registry->failure.status == STATUS_OK)
        return true;
    error_set(error, registry->failure.status, "%s", registry->failure.message);
    registry->failure = (struct error){0};
    return false;
}

const char *registry_outage(struct registry *registry)
{
    return registry->pause_ms && !registry->asked ? buffer_text(&registry->outage) : NULL;
}

int64_t registry_generation(const struct registry *registry)
{
    return registry->generation;
}

void registry_add_stored(struct registry *registry, struct schema_document document)
{
    entry_at(registry, document.path)->document.text = arena_copy(&registry->arena, document.text);
}

bool registry_add_captured(struct registry *registry, struct schema_document document)
{
    return essence_of(registry, document.text).data &&
           confirm(registry, entry_at(registry, document.path), document.text);
}

bool registry_take_new(struct registry *registry, struct schema_document *document)
{
    if (registry->unsaved.count == 0)
        return false;
    *document = registry->unsaved.items[--registry->unsaved.count]->document;
    return true;
}
