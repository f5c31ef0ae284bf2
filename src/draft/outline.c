#include "draft/outline.h"

#include "base/spelling.h"

enum {
    MAX_BRANCHES = 400
};

/* What is known of each table of the schema. */
struct placing {
    size_t level; /* 1 for the root; 0 if it is not owned */
    const struct schema_table *parent;
    struct branch *first;
};

struct outliner {
    struct outline *outline;
    struct schema *schema;
    struct placing *tables;
    bool hides_actions; /* the database logs nothing of what foreign keys do */
    struct error *error;
};

static struct schema_table *find_root(struct outliner *outliner, const char *name)
{
    struct arena *arena = &outliner->outline->arena;
    struct spelling spelling = {.typed = name};
    struct schema_table *found = NULL;
    LIST_EACH (table, outliner->schema->tables) {
        const char *full_name = schema_full_name(table, arena);
        spelling_offer(&spelling, strchr(name, '.') ? full_name : table->name);
        if (strcasecmp(table->name, name) != 0 && strcasecmp(full_name, name) != 0)
            continue;
        if (found)
            error_set(outliner->error, STATUS_USAGE, "--root %s could be %s or %s; say which", name,
                      schema_full_name(found, arena), full_name);
        found = table;
    }
    if (!found)
        error_set(outliner->error, STATUS_USAGE,
                  "the source has no table \"%s\"; did you mean \"%s\"?", name, spelling.nearest);
    else if (schema_describe(outliner->schema, found, outliner->error) && !found->key.count)
        error_set(outliner->error, STATUS_USAGE,
                  "%s has no primary key, which a root needs for its IID", found->name);
    return outliner->error->status == STATUS_OK ? found : NULL;
}

/* ---- Which tables are owned, and by which ---- */

static bool has_all(const struct column_names *names, const struct column_names *wanted)
{
    for (size_t index = 0; index < wanted->count; index++)
        if (column_names_find(names, wanted->at[index]) == names->count)
            return false;
    return true;
}

bool branch_link_is_in_key(const struct branch *branch)
{
    return has_all(&branch->table->key, &branch->link);
}

/* How surely a key says that its rows are part of their target. */
static int strength_of(const struct foreign_key *key)
{
    const struct schema_table *table = key->owner;
    bool is_required = true;
    LIST_EACH (column, table->columns)
        if (column->nullable && column_names_find(&key->columns, column->name) < key->columns.count)
            is_required = false;
    bool leads_key =
        table->key.count && column_names_find(&key->columns, table->key.at[0]) < key->columns.count;
    return 4 * (is_required || leads_key) + 2 * leads_key + (key->on_delete == ACTION_CASCADE);
}

/* Level by level, so that each table is as near the root as its keys allow. */
static void place_tables(struct outliner *outliner, const struct schema_table *root)
{
    outliner->tables[root->id].level = 1;
    for (size_t level = 1, placed = 1; placed; level++) {
        placed = 0;
        LIST_EACH (table, outliner->schema->tables) {
            const struct foreign_key *best = NULL;
            LIST_EACH (key, table->foreign_keys)
                if (!outliner->tables[table->id].level &&
                    outliner->tables[key->target->id].level == level &&
                    schema_describe(outliner->schema, table, outliner->error) &&
                    (!best || strength_of(key) > strength_of(best)))
                    best = key;
            if (best)
                outliner->tables[table->id] = (struct placing){level + 1, best->target, NULL};
            placed += best != NULL;
        }
    }
}

/* ---- Branches ---- */

static bool is_taken(const struct outline *outline, const char *name)
{
    LIST_EACH (branch, outline->branches)
        if (strcasecmp((*branch)->name, name) == 0)
            return true;
    return false;
}

/* A table's own name if that is free, and else one that says how it came here. */
static const char *name_branch(struct outline *outline, const struct branch *branch,
                               bool is_one_of_several)
{
    const char *name = branch->table->name;
    if (*name == '_' || strncasecmp(name, "sqlite_", strlen("sqlite_")) == 0)
        name = arena_format(&outline->arena, "t%s", name);
    if (is_one_of_several || is_taken(outline, name))
        name = arena_format(&outline->arena, "%s_by_%s", name,
                            branch->key->columns.at[branch->key->columns.count - 1]);
    char *plain = (char *)arena_copy(&outline->arena, slice_of(name)).data;
    for (char *dot = plain; (dot = strchr(dot, '.'));)
        *dot = '_';
    name = plain;
    for (int number = 2; is_taken(outline, name); number++)
        name = arena_format(&outline->arena, "%s_%d", plain, number);
    return name;
}

/* A link that holds all of its parent's own link can go straight to the grandparent. */
static void raise_branch(struct branch *branch)
{
    while (branch->parent->parent && has_all(&branch->parent_columns, &branch->parent->link)) {
        const struct branch *parent = branch->parent;
        struct column_names link = parent->link;
        for (size_t index = 0; index < link.count; index++)
            link.at[index] =
                branch->link.at[column_names_find(&branch->parent_columns, link.at[index])];
        branch->link = link;
        branch->parent_columns = parent->parent_columns;
        branch->parent = parent->parent;
    }
}

static size_t count_keys_to(const struct schema_table *table, const struct schema_table *target)
{
    size_t count = 0;
    LIST_EACH (key, table->foreign_keys)
        count += key->target == target;
    return count;
}

static struct branch *add_branch(struct outliner *outliner, struct branch draft)
{
    struct outline *outline = outliner->outline;
    if (outline->branches.count == MAX_BRANCHES)
        error_set(outliner->error, STATUS_USAGE,
                  "that root leads to more than %d tables, which is hardly one entity; choose one "
                  "that fewer tables refer to",
                  MAX_BRANCHES);
    if (!schema_describe(outliner->schema, draft.table, outliner->error) ||
        outliner->error->status != STATUS_OK)
        return NULL;
    struct branch *branch = memcpy(arena_new(&outline->arena, sizeof draft), &draft, sizeof draft);
    branch->name = name_branch(outline, branch,
                               draft.key && count_keys_to(draft.key->owner, draft.key->target) > 1);
    if (branch->parent)
        LIST_ADD(branch->parent->children, branch);
    if (!outliner->tables[branch->table->id].first)
        outliner->tables[branch->table->id].first = branch;
    return *LIST_ADD(outline->branches, branch);
}

/* With no key, a row whose link became NULL would be another row. */
static bool can_repeat(const struct foreign_key *key)
{
    return key->on_delete != ACTION_SET_NULL || key->owner->key.count;
}

static struct branch referring_branch(const struct outliner *outliner, enum branch_kind kind,
                                      struct branch *parent, const struct foreign_key *key)
{
    return (struct branch){.kind = kind,
                           .table = key->owner,
                           .parent = parent,
                           .key = key,
                           .link = key->columns,
                           .parent_columns = key->target_columns,
                           .on_delete = outliner->hides_actions && can_repeat(key) ? key->on_delete
                                                                                   : ACTION_NONE};
}

static void add_owned(struct outliner *outliner, struct branch *parent)
{
    LIST_EACH (table, outliner->schema->tables) {
        LIST_EACH (key, table->foreign_keys) {
            if (key->target != parent->table || outliner->tables[table->id].parent != key->target)
                continue;
            struct branch draft = referring_branch(outliner, BRANCH_OWNED, parent, key);
            /* An action can be repeated only on the key's own link. And two keys to one table,
             * raised, would give the same rows twice. */
            if (draft.on_delete == ACTION_NONE && count_keys_to(table, key->target) == 1)
                raise_branch(&draft);
            add_branch(outliner, draft);
        }
    }
}

static bool is_on_path(const struct branch *branch, const struct schema_table *table)
{
    return branch && (branch->table == table || is_on_path(branch->parent, table));
}

/* A lookup's own lookups come only where it first appears, which keeps the tree small. */
static void add_lookups(struct outliner *outliner, struct branch *parent)
{
    if (parent->kind == BRANCH_LOOKUP && outliner->tables[parent->table->id].first != parent)
        return;
    LIST_EACH (key, parent->table->foreign_keys)
        if (!outliner->tables[key->target->id].level && !is_on_path(parent, key->target))
            add_branch(outliner, (struct branch){.kind = BRANCH_LOOKUP,
                                                 .table = key->target,
                                                 .parent = parent,
                                                 .key = key,
                                                 .link = key->target_columns,
                                                 .parent_columns = key->columns});
}

static const struct branch *branch_of_key(const struct outline *outline,
                                          const struct foreign_key *key)
{
    LIST_EACH (branch, outline->branches)
        if ((*branch)->key == key)
            return *branch;
    return NULL;
}

/* Under a table of the same instance, an echo adds only rows that belong there. Under a lookup,
 * under itself or for a root it would add other instances' rows. */
static void account_for_key(struct outliner *outliner, const struct foreign_key *key)
{
    struct outline *outline = outliner->outline;
    const struct placing *target = &outliner->tables[key->target->id];
    const struct branch *branch = branch_of_key(outline, key);
    bool acts = outliner->hides_actions && key->on_delete != ACTION_NONE;
    if (!branch && acts && can_repeat(key) && target->level &&
        outliner->tables[key->owner->id].level > 1 && !is_on_path(target->first, key->owner))
        branch = add_branch(outliner, referring_branch(outliner, BRANCH_ECHO, target->first, key));
    if (!branch)
        LIST_ADD(outline->unfollowed, key);
    if ((acts && (!branch || branch->on_delete == ACTION_NONE)) ||
        (outliner->hides_actions && key->on_update != ACTION_NONE))
        LIST_ADD(outline->unlogged, key);
}

static void grow(struct outliner *outliner, struct schema_table *root)
{
    const struct outline *outline = outliner->outline;
    place_tables(outliner, root);
    add_branch(outliner, (struct branch){.table = root, .link = root->key});
    for (size_t index = 0; index < outline->branches.count; index++)
        add_owned(outliner, outline->branches.items[index]);
    for (size_t index = 0; index < outline->branches.count; index++)
        add_lookups(outliner, outline->branches.items[index]);
    LIST_EACH (table, outliner->schema->tables)
        LIST_EACH (key, table->foreign_keys)
            if (outliner->tables[table->id].first && outliner->error->status == STATUS_OK)
                account_for_key(outliner, key);
}

bool outline_make(struct outline *outline, struct schema *schema, const char *root,
                  struct error *error)
{
    struct outliner outliner = {outline, schema,
                                memory_new(schema->tables.count, sizeof(struct placing)),
                                odbc_dialect(schema->odbc) == DIALECT_MYSQL, error};
    struct schema_table *table = find_root(&outliner, root);
    if (table)
        grow(&outliner, table);
    free(outliner.tables);
    return error->status == STATUS_OK;
}

void outline_free(struct outline *outline)
{
    LIST_EACH (branch, outline->branches)
        free((*branch)->children.items);
    free(outline->branches.items);
    free(outline->unfollowed.items);
    free(outline->unlogged.items);
    arena_free(&outline->arena);
}
