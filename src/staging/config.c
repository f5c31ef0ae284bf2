#include "staging/config.h"

#include "base/base64.h"
#include "staging/staging.h"

#include <libxml/tree.h>

#define INSTRUCTION "iidfinder-config"

static const char *const names[] = {
    "brokers",
    "topics",
    "group",
    "site",
    "schema-registry",
    "on-error",
    "sync-mode",
    "max-message-mb",
    "batch-mb",
    "batch-messages",
    "remember-deletes",
    "kafka.bootstrap.servers",
    "kafka.client.id",
    "kafka.client.rack",
    "kafka.security.protocol",
    "kafka.sasl.mechanism",
};

_Static_assert(COUNT_OF(names) <= MAX_CONFIG_VALUES, "struct config has a place for each");

int config_find(struct spelling *name)
{
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        if (strcasecmp(names[index], name->typed) == 0)
            return (int)index;
        spelling_offer(name, names[index]);
    }
    return -1;
}

/* It comes from the environment, or has what a URL's credentials or a connection string need. */
static bool may_be_secret(const char *value)
{
    return strstr(value, "${") || strpbrk(value, "@=?");
}

void config_note(struct config *config, const char *section, const char *name, const char *value)
{
    const char *prefix = strcasecmp(section, "kafka") == 0 ? "kafka." : "";
    if (!*prefix && *section && strcasecmp(section, "iidfinder") != 0)
        return;
    size_t skipped = strlen(prefix);
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        if (strncmp(names[index], prefix, skipped) != 0 ||
            strcasecmp(names[index] + skipped, name) != 0)
            continue;
        config->withheld[index] = may_be_secret(value);
        config->values[index] = config->withheld[index] ? NULL : value;
    }
}

void config_attach(struct staging *staging, const struct config *config)
{
    struct buffer text = {0};
    buffer_add(&text, staging->text);
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        struct slice value = slice_of(config->values[index]);
        staging->config.withheld[index] = config->withheld[index];
        staging->config.values[index] = arena_copy(&staging->arena, value).data;
        if (!value.data && !config->withheld[index])
            continue;
        buffer_format(&text, "<?" INSTRUCTION " %s%s", names[index], value.data ? "=" : "");
        base64_encode(&text, value);
        buffer_add_text(&text, "?>\n");
    }
    staging->text = arena_copy(&staging->arena, buffer_slice(&text));
    buffer_free(&text);
}

void config_restore(struct staging *staging)
{
    struct arena *arena = &staging->arena;
    const xmlDoc *document = staging->document;
    for (const xmlNode *node = document->children; node; node = node->next) {
        if (node->type != XML_PI_NODE || !node->content ||
            strcmp((const char *)node->name, INSTRUCTION) != 0)
            continue;
        const char *text = (const char *)node->content;
        const char *equals = strchrnul(text, '=');
        struct spelling name = {.typed = arena_format(arena, "%.*s", (int)(equals - text), text)};
        int index = config_find(&name);
        if (index < 0)
            continue;
        staging->config.withheld[index] = !*equals;
        staging->config.values[index] =
            *equals ? arena_copy(arena, base64_decode(arena, slice_of(equals + 1))).data : NULL;
    }
}
