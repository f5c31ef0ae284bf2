/* Schemas by their path in a Schema Registry, such as "schemas/ids/7". For one thread.
 *
 * An id means something only within one registry, and registries get replaced. So a capture's own
 * word counts first, then the registry's, and the store's copy when neither is to be had. */
#pragma once

#include "registry/client.h"

/* As `urls`: there is no registry, and a message that needs one is a dead letter. */
#define NO_REGISTRY "none"

enum lookup {
    LOOKUP_FOUND,
    LOOKUP_UNKNOWN, /* there is no such schema */
    LOOKUP_LATER,   /* ask again, unless registry_ok says that it is no use */
};

/* The text is a JSON object with "schemaType", "schema" and any "references". */
struct schema_document {
    struct slice path, text;
};

struct registry *registry_new(void);
void registry_free(struct registry *registry);
/* Sends no request yet. */
bool registry_configure(struct registry *registry, const struct registry_settings *settings,
                        struct error *error);

/* Never takes long. A schema that is not `is_needed` is merely unknown if there is no registry to
 * ask. `text` lasts as long as the registry. */
enum lookup registry_find(struct registry *registry, const char *path, bool is_needed,
                          struct slice *text);
/* After LOOKUP_LATER: false if it takes other settings, and not time. */
bool registry_ok(struct registry *registry, struct error *error);
/* Why the last try failed, while the next is not yet due; else NULL. */
const char *registry_outage(struct registry *registry);
/* Rises whenever a path comes to mean another schema. */
int64_t registry_generation(const struct registry *registry);

void registry_add_stored(struct registry *registry, struct schema_document document);
/* False if the text is no such document. */
bool registry_add_captured(struct registry *registry, struct schema_document document);
/* Gives each schema that the store does not have, once. False if there are no more. */
bool registry_take_new(struct registry *registry, struct schema_document *document);
