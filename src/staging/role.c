#include "staging/role.h"

#include <libxml/tree.h>

#define INSTRUCTION "iidfinder-role"

static const char *const role_names[] = {[ROLE_FINDER] = "finder", [ROLE_SHARD] = "shard"};
/* Not a name that staging.xml can give, as those are trimmed. */
static const char iid_column[] = " iid ";

struct staging *role_derive(const struct staging *project, enum role role, struct error *error)
{
    struct buffer text = {0};
    buffer_add(&text, project->text);
    buffer_format(&text, "<?" INSTRUCTION " %s?>\n", role_names[role]);
    struct staging *staging = staging_parse(project->path, buffer_slice(&text), error);
    buffer_free(&text);
    return staging;
}

static enum role read_role(const xmlDoc *document)
{
    for (const xmlNode *node = document->last; node; node = node->prev)
        if (node->type == XML_PI_NODE && xmlStrEqual(node->name, (const xmlChar *)INSTRUCTION))
            return xmlStrEqual(node->content, (const xmlChar *)role_names[ROLE_SHARD])
                       ? ROLE_SHARD
                       : ROLE_FINDER;
    return ROLE_WHOLE;
}

static void share_out_work(struct lu *lu, enum role role)
{
    size_t kept = 0;
    LIST_EACH (work, lu->works)
        if ((work->kind == WORK_EXTRACTION) == (role == ROLE_FINDER))
            lu->works.items[kept++] = *work;
    lu->works.count = kept;
    for (int hook = 0; role == ROLE_FINDER && hook < EVENT_HOOKS; hook++)
        lu->events[hook].all.count = 0;
}

/* The feed gives each row its whole key, so none is keyless here. */
static struct source *add_copy(struct staging *staging, const struct source *original,
                               bool by_instance)
{
    struct source *copy = arena_new(&staging->arena, sizeof *copy);
    *copy = (struct source){.id = staging->sources.count,
                            .pattern = original->pattern,
                            .is_by_instance = by_instance,
                            .hidden = source_first_shown(original) + by_instance,
                            .routed_count = original->routed_count + by_instance};
    for (; copy->key.count < original->key.count + by_instance; copy->key.count++)
        copy->key.at[copy->key.count] = copy->key.count;
    if (by_instance)
        LIST_ADD(copy->columns, (struct column){.name = iid_column, .routed = true});
    LIST_EACH (column, original->columns)
        LIST_ADD(copy->columns, *column)->key_place += by_instance;
    LIST_EACH (name, original->dropped)
        LIST_ADD(copy->dropped, *name);
    LIST_ADD(staging->sources, copy);
    return copy;
}

/* The feed tells of a shared row for each instance and table apart, and at different times. So
 * each table has rows of its own, and the IID leads every key and link. What decides which rows
 * there are has been applied by the finder. */
static void keep_by_instance(struct staging *staging, struct table *table)
{
    table->source = add_copy(staging, table->source, true);
    LIST_ADD(table->source->tables, table);
    if (!table->parent)
        table->links.count = 0;
    LIST_ADD(table->links, (struct link){iid_column, iid_column});
    table->where = table->purge = (struct predicate){0};
    table->on_delete = ON_DELETE_NOTHING;
}

static bool make_shard(struct staging *staging, struct error *error)
{
    LIST_EACH (table, staging->tables)
        if ((*table)->source->key.count == MAX_KEY_COLUMNS ||
            (*table)->links.count == MAX_KEY_COLUMNS)
            return FAIL_USAGE(error, "%s:%ld: on workers, a key or link has at most %d columns",
                              staging->path, (*table)->line, MAX_KEY_COLUMNS - 1);
    __auto_type originals = staging->sources;
    memset(&staging->sources, 0, sizeof staging->sources);
    LIST_EACH (table, staging->tables)
        keep_by_instance(staging, *table);
    LIST_EACH (reference, staging->references) {
        (*reference)->source = add_copy(staging, (*reference)->source, false);
        LIST_ADD((*reference)->source->references, *reference);
    }
    staging->switches.count = 0;
    LIST_EACH (source, originals)
        source_free_lists(*source);
    free(originals.items);
    return true;
}

bool role_apply(struct staging *staging, struct error *error)
{
    staging->role = read_role(staging->document);
    if (staging->role == ROLE_WHOLE)
        return true;
    LIST_EACH (lu, staging->lus)
        share_out_work(*lu, staging->role);
    return staging->role != ROLE_SHARD || make_shard(staging, error);
}
