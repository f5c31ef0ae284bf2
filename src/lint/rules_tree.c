/* The rules on tables and links: root-table, stored and first-level. */
#include "lint/rules.h"

/* ---- root-table ---- */

static bool is_in_iid(const struct table *root, size_t column)
{
    for (size_t index = 0; index < root->link.count; index++)
        if (root->link.at[index] == column)
            return true;
    return false;
}

/* Rows are upserted by key. So only if the IID holds the key is it unique, and does a change to an
 * entity replace its root row. */
static void check_root_key(struct findings *findings, const struct table *root)
{
    const struct source *source = root->source;
    size_t outside = 0;
    while (outside < source->key.count && is_in_iid(root, outside))
        outside++;
    if (outside == source->key.count)
        return;
    bool iid_in_key = table_link_is_in_key(root) || source->keyless;
    const char *column = source->keyless ? "*" : source->columns.items[outside].name;
    struct finding *finding = findings_add(
        findings, LINT_ROOT_TABLE, SEVERITY_WARNING, findings_element_of(findings, root),
        iid_in_key ? "root table \"%s\" is not upserted by its IID, as its key has \"%s\""
                   : "nothing makes the IID of root table \"%s\" unique, as it lacks the key "
                     "column \"%s\"",
        root->name, column);
    finding->why = "A row with a new key and a known IID is inserted beside the root row, not "
                   "over it. The instance then has two roots, with the children of both.";
    finding->fix = "Take the IID from the whole key, or choose a root with one row for each IID. "
                   "If the source has a unique index on the IID, waive this.";
}

static void check_root_truncation(struct findings *findings, const struct table *root)
{
    const xmlNode *element = findings_element_of(findings, root);
    XML_EACH (purge, element, "purge") {
        struct finding *finding = findings_add(findings, LINT_ROOT_TABLE, SEVERITY_WARNING, purge,
                                               "root table \"%s\" is purged", root->name);
        finding->why = "Each root row that goes ends its instance. The rows below it become "
                       "orphans, and whatever deletes orphans then removes rows that the source "
                       "still has.";
        finding->fix = "Purge the tables below it, and let the source delete root rows.";
    }
}

/* ---- stored ---- */

static void check_leaf_keyed_by_link(struct findings *findings, const struct table *table)
{
    const xmlNode *element = findings_element_of(findings, table);
    /* A filtered table keeps its entries whatever it says. */
    if (!table->stored || table->where.sql)
        return;
    struct finding *finding =
        findings_add(findings, LINT_STORED, SEVERITY_WARNING, element,
                     "leaf table \"%s\" has its link in its key, but is stored", table->name);
    finding->why = table->indexed
                       ? "Every message names its parent in its key, so the routing entry that "
                         "is written for each row is wasted."
                       : "Every message names its parent in its key. It needs no routing "
                         "entries, but would get them if its key were written in another order.";
    finding->fix = "Set stored=\"false\".";
    finding->edits[0] = (struct attribute_edit){"stored", "false"};
    if (table->indexed)
        finding->side_effect = LINT_CHANGES_LAYOUT;
}

static void check_other_leaf(struct findings *findings, const struct table *table)
{
    const xmlNode *element = findings_element_of(findings, table);
    if (table->stored && (!table->parent || rules_attribute(findings, element, "stored")))
        return;
    struct finding *finding = findings_add(
        findings, LINT_STORED, SEVERITY_HEADS_UP, element,
        table->stored ? "leaf table \"%s\" keeps a routing entry for each row, as its link is not "
                        "part of its key"
                      : "table \"%s\" has stored=\"false\", but its link is not part of its key, "
                        "so its routing entries are kept all the same",
        table->name);
    finding->why = "Only messages that carry all columns could be placed without them, and a "
                   "delete or a partial update need not. An insert that lacks the link is a dead "
                   "letter.";
    finding->fix = "Make sure that inserts carry all columns, and then set stored=\"true\".";
}

static void check_stored(struct findings *findings, const struct table *table)
{
    if (table->children.count && !table->stored) {
        struct finding *finding = findings_add(
            findings, LINT_STORED, SEVERITY_ERROR, findings_element_of(findings, table),
            "table \"%s\" has children, but stored=\"false\"", table->name);
        finding->why = "Its children are placed through its routing entries.";
        finding->fix = "Set stored=\"true\".";
        finding->edits[0] = (struct attribute_edit){"stored", "true"};
    } else if (!table->children.count && !table_link_is_in_key(table)) {
        check_other_leaf(findings, table);
    } else if (!table->children.count && table->parent) {
        check_leaf_keyed_by_link(findings, table);
    }
}

/* ---- first-level ---- */

/* The column that the links make equal to the root's column of that name, or NULL. */
static const char *linked_column(const struct table *table, const char *name)
{
    const char *above = table->parent ? linked_column(table->parent, name) : NULL;
    LIST_EACH (link, table->links)
        if (above && strcasecmp(link->parent, above) == 0)
            return link->column;
    return table->parent ? NULL : name;
}

struct known_columns {
    const char *const *names;
    size_t count;
};

/* Failing the links, a column that has the name which the IID has in some table above. A table's
 * own key, or a plain "id", says nothing. */
static const char *iid_column(const struct table *table, const char *name,
                              struct known_columns columns)
{
    const char *linked = linked_column(table, name);
    for (const struct table *above = table->parent; above && !linked; above = above->parent) {
        const char *wanted = linked_column(above, name);
        for (size_t index = table->source->key.count == 1; wanted && index < columns.count; index++)
            if (strcasecmp(columns.names[index], wanted) == 0 && strcasecmp(wanted, "id") != 0)
                return columns.names[index];
    }
    return linked;
}

/* The links that would make it first level, or NULL. */
static const char *links_to_root(struct findings *findings, const struct table *table,
                                 struct known_columns columns)
{
    const char *links = table->parent && table->parent->parent ? "" : NULL;
    LIST_EACH (part, table->lu->root->links) {
        const char *column = links ? iid_column(table, part->column, columns) : NULL;
        if (!column)
            return NULL;
        links = arena_format(&findings->arena, "%s<link column=\"%s\" parent=\"%s\"/>", links,
                             column, part->column);
    }
    return links;
}

static const char *declared_links_to_root(struct findings *findings, const struct table *table)
{
    const struct column_list *columns = &table->source->columns;
    const char **names = arena_new(&findings->arena, columns->count * sizeof *names);
    for (size_t index = 0; index < columns->count; index++)
        names[index] = columns->items[index].name;
    return links_to_root(findings, table, (struct known_columns){names, columns->count});
}

static void report_level(struct findings *findings, enum lint_rule rule, const struct table *table,
                         const char *links)
{
    if (!links || !table->parent)
        return;
    struct finding *finding =
        findings_add(findings, rule, SEVERITY_HEADS_UP, findings_element_of(findings, table),
                     "table \"%s\" has the IID, so it could be first level", table->name);
    finding->why = arena_format(&findings->arena,
                                "Its rows are found through \"%s\", and are orphans whenever "
                                "their row there is missing or late.",
                                table->parent->name);
    finding->fix = arena_format(&findings->arena,
                                "Move it into \"%s\", with %s. If you want it nested as it is, "
                                "waive this.",
                                table->lu->root->name, links);
}

void rules_check_sampled_level(struct findings *findings, const struct table *table,
                               const char *const *columns, size_t count)
{
    if (!declared_links_to_root(findings, table))
        report_level(findings, LINT_SAMPLE_FIRST_LEVEL, table,
                     links_to_root(findings, table, (struct known_columns){columns, count}));
}

void rules_check_tree(struct findings *findings)
{
    LIST_EACH (each, findings->staging->tables) {
        const struct table *table = *each;
        if (!table->parent) {
            check_root_key(findings, table);
            check_root_truncation(findings, table);
        }
        check_stored(findings, table);
        report_level(findings, LINT_FIRST_LEVEL, table, declared_links_to_root(findings, table));
    }
}
