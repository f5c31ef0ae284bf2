/* Well-formed XML to LUs, tables and sources, refusing what cannot be meant. */
#include "base/number.h"
#include "staging/grammar.h"
#include "staging/plan.h"

#include <ctype.h>

struct parse {
    struct staging *staging;
    struct error *error;
};

#define REFUSE(parse, node, format, ...)                                                           \
    FAIL_USAGE((parse)->error, "%s:%ld: " format, (parse)->staging->path, xmlGetLineNo(node),      \
               __VA_ARGS__)

static bool is_element(const xmlNode *node, const char *name)
{
    return node->type == XML_ELEMENT_NODE && strcmp((const char *)node->name, name) == 0;
}

/* Trimmed. An attribute that is there but empty is an error, and reads as `fallback`. */
static const char *attribute(const struct parse *parse, const xmlNode *node, const char *name,
                             const char *fallback)
{
    xmlChar *raw = xmlGetProp(node, (const xmlChar *)name);
    if (!raw)
        return fallback;
    struct slice text = slice_of((const char *)raw + strspn((const char *)raw, " \t\r\n"));
    while (text.size && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    const char *value = fallback;
    if (text.size == 0 || text.size > MAX_NAME_BYTES)
        (void)REFUSE(parse, node, "\"%s\" must have 1 to %d characters", name, MAX_NAME_BYTES);
    else
        value = arena_copy(&parse->staging->arena, text).data;
    xmlFree(raw);
    return value;
}

/* The index of the attribute's value among `words`, or `fallback`. */
static int choice(const struct parse *parse, const xmlNode *node, const char *name,
                  const char *const *words, int fallback)
{
    const char *word = attribute(parse, node, name, NULL);
    const char *nearest;
    int index = word ? grammar_find_word(words, word, &nearest) : fallback;
    if (word && index < 0) {
        (void)REFUSE(parse, node, "%s=\"%s\" is not valid; did you mean \"%s\"?", name, word,
                     nearest);
        return fallback;
    }
    return index;
}

static bool flag(const struct parse *parse, const xmlNode *node, const char *name, bool fallback)
{
    static const char *const words[] = {"false", "true", NULL};
    return choice(parse, node, name, words, fallback) == 1;
}

struct names {
    size_t count;
    const char *at[MAX_KEY_COLUMNS];
};

static bool split_names(const struct parse *parse, const xmlNode *node, const char *what,
                        const char *list, struct names *names)
{
    static const char separators[] = ", \t\r\n";
    names->count = 0;
    while (*(list += strspn(list, separators))) {
        struct slice name = {list, strcspn(list, separators)};
        list += name.size;
        for (size_t index = 0; index < names->count; index++)
            if (slice_equal_folded(name, slice_of(names->at[index])))
                return REFUSE(parse, node, "\"%s\" names \"%s\" twice", what, names->at[index]);
        if (names->count == MAX_KEY_COLUMNS)
            return REFUSE(parse, node, "\"%s\" may have at most %d columns", what, MAX_KEY_COLUMNS);
        names->at[names->count++] = arena_copy(&parse->staging->arena, name).data;
    }
    return names->count > 0 || REFUSE(parse, node, "\"%s\" names no column", what);
}

static struct column *source_column(struct source *source, const char *name)
{
    size_t index = plan_column_index(source, name);
    if (index < source->columns.count)
        return &source->columns.items[index];
    return LIST_ADD(source->columns, (struct column){.name = name});
}

static bool same_source(const struct source *source, const char *pattern, const char *topic,
                        const struct names *key)
{
    if (strcasecmp(source->pattern, pattern) != 0 || source->key.count != key->count ||
        !slice_equal(slice_of(source->topic), slice_of(topic)))
        return false;
    for (size_t index = 0; index < key->count; index++)
        if (strcasecmp(source->columns.items[index].name, key->at[index]) != 0)
            return false;
    return true;
}

static struct source *find_or_add_source(struct staging *staging, const char *pattern,
                                         const char *topic, const struct names *key)
{
    LIST_EACH (known, staging->sources)
        if (same_source(*known, pattern, topic, key))
            return *known;
    struct source *source = arena_new(&staging->arena, sizeof *source);
    source->id = staging->sources.count;
    source->pattern = pattern;
    source->topic = topic;
    source->merges = strchr(pattern, '*') != NULL;
    source->key.count = key->count;
    for (size_t index = 0; index < key->count; index++) {
        source->key.at[index] = index;
        source_column(source, key->at[index])->routed = true;
    }
    LIST_ADD(staging->sources, source);
    return source;
}

static bool read_type(const struct parse *parse, const xmlNode *node, struct type *type)
{
    /* In the order of enum type_kind. */
    static const char *const kinds[] = {"integer", "real",      "decimal", "text",
                                        "boolean", "binary",    "json",    "date",
                                        "time",    "timestamp", NULL};
    static const char *const encodings[] = {"digits", "base64", NULL};
    static const char *const units[] = {"s", "ms", "us", "ns", NULL};
    static const int64_t units_per_second[] = {0, 1, 1000, 1000000, 1000000000};

    type->kind = (enum type_kind)(choice(parse, node, "type", kinds, -1) + 1);
    type->units_per_second = units_per_second[choice(parse, node, "unit", units, -1) + 1];
    int encoding = choice(parse, node, "encoding", encodings, -1);
    type->base64 = encoding == 1 && type->kind == TYPE_DECIMAL;
    const char *scale_text = attribute(parse, node, "scale", NULL);
    int64_t scale = 0;
    if (scale_text && (!number_parse_integer(slice_of(scale_text), &scale) ||
                       scale > MAX_DECIMAL_SCALE || scale < -MAX_DECIMAL_SCALE))
        return REFUSE(parse, node, "scale=\"%s\" must be a count of decimal places, up to %d",
                      scale_text, MAX_DECIMAL_SCALE);
    type->scale = (int)scale;

    if (type->kind != TYPE_DECIMAL && (scale_text || encoding >= 0))
        return REFUSE(parse, node, "\"%s\" needs type=\"decimal\"",
                      scale_text ? "scale" : "encoding");
    if (type->base64 && !scale_text)
        return REFUSE(parse, node, "a decimal in base64 does not carry its %s; add one", "scale");
    if (type->units_per_second && type->kind != TYPE_TIME && type->kind != TYPE_TIMESTAMP)
        return REFUSE(parse, node, "\"%s\" needs type=\"time\" or \"timestamp\"", "unit");
    return true;
}

static bool same_type(const struct type *left, const struct type *right)
{
    return left->kind == right->kind && left->scale == right->scale &&
           left->base64 == right->base64 && left->units_per_second == right->units_per_second;
}

static bool read_column(const struct parse *parse, const xmlNode *node, struct source *source)
{
    struct column *column = source_column(source, attribute(parse, node, "name", ""));
    bool dropped = !flag(parse, node, "keep", true);
    struct type type;
    if (!read_type(parse, node, &type))
        return false;
    if (column->typed_at && (column->dropped != dropped || !same_type(&column->type, &type)))
        return REFUSE(parse, node, "column \"%s\" of %s is declared otherwise on line %ld",
                      column->name, source->pattern, column->typed_at);
    column->type = type;
    column->dropped = dropped;
    column->typed_at = xmlGetLineNo(node);
    return true;
}

static void add_link(struct table *table, struct link link)
{
    LIST_ADD(table->links, link);
    struct column *own = source_column(table->source, link.column);
    own->routed = own->required = true;
    if (table->parent)
        source_column(table->parent->source, link.parent)->routed = true;
}

static bool read_link(const struct parse *parse, const xmlNode *node, struct table *table)
{
    struct link link = {attribute(parse, node, "column", ""), attribute(parse, node, "parent", "")};
    if (!table->parent)
        return REFUSE(parse, node, "root table \"%s\" has no parent to link to", table->name);
    if (strchr(link.column, ',') || strchr(link.parent, ','))
        return REFUSE(parse, node, "a %s joins one pair of columns; write one for each pair",
                      "<link>");
    LIST_EACH (earlier, table->links)
        if (strcasecmp(earlier->column, link.column) == 0)
            return REFUSE(parse, node, "column \"%s\" is linked twice", link.column);
    if (table->links.count == MAX_KEY_COLUMNS)
        return REFUSE(parse, node, "a table may have at most %d links", MAX_KEY_COLUMNS);
    add_link(table, link);
    return true;
}

static bool read_iid(const struct parse *parse, const xmlNode *node, struct table *table,
                     struct names iid)
{
    const char *list = attribute(parse, node, "iid", NULL);
    if (table->parent)
        return !list || REFUSE(parse, node, "only a root has \"iid\"; \"%s\" gets it by its link",
                               table->name);
    if (list && !split_names(parse, node, "iid", list, &iid))
        return false;
    for (size_t index = 0; index < iid.count; index++)
        add_link(table, (struct link){iid.at[index], NULL});
    return true;
}

/* LU and table names become the names of SQLite views, "LU.table" and "table". */
static bool check_name(const struct parse *parse, const xmlNode *node, const char *name)
{
    if (name[0] == '_' || strncasecmp(name, "sqlite_", strlen("sqlite_")) == 0)
        return REFUSE(parse, node, "\"%s\": names that start with _ or sqlite_ are reserved", name);
    if (strchr(name, '.'))
        return REFUSE(parse, node, "\"%s\": a name has no dots; a schema goes in \"source\"", name);
    return true;
}

static bool read_table(const struct parse *parse, const xmlNode *node, struct lu *lu,
                       struct table *parent, const char *lu_topic)
{
    struct staging *staging = parse->staging;
    const char *name = attribute(parse, node, "name", "");
    struct names key;
    if (!check_name(parse, node, name) ||
        !split_names(parse, node, "key", attribute(parse, node, "key", ""), &key))
        return false;
    LIST_EACH (other, staging->tables)
        if ((*other)->lu == lu && strcasecmp((*other)->name, name) == 0)
            return REFUSE(parse, node, "%s already has a table \"%s\", on line %ld", lu->name, name,
                          (*other)->line);

    struct table *table = arena_new(&staging->arena, sizeof *table);
    *table = (struct table){
        .id = staging->tables.count,
        .name = name,
        .line = xmlGetLineNo(node),
        .lu = lu,
        .parent = parent,
        .stored = flag(parse, node, "stored", true),
        .source = find_or_add_source(staging, attribute(parse, node, "source", name),
                                     attribute(parse, node, "topic", lu_topic), &key),
    };
    LIST_ADD(staging->tables, table);
    LIST_ADD(table->source->tables, table);
    if (parent)
        LIST_ADD(parent->children, table);
    else
        lu->root = table;

    bool fine = read_iid(parse, node, table, key);
    for (const xmlNode *child = node->children; fine && child; child = child->next) {
        if (is_element(child, "link"))
            fine = read_link(parse, child, table);
        else if (is_element(child, "column"))
            fine = read_column(parse, child, table->source);
        else if (is_element(child, "table"))
            fine = read_table(parse, child, lu, table, lu_topic);
    }
    if (fine && table->links.count == 0)
        return REFUSE(parse, node, "table \"%s\" needs a <link column=\"...\" parent=\"...\"/>",
                      name);
    if (fine && !table->stored && table->children.count)
        return REFUSE(parse, node,
                      "table \"%s\" has children, which are placed through its routing entries; "
                      "set stored=\"true\"",
                      name);
    return fine;
}

static bool read_lu(const struct parse *parse, const xmlNode *node)
{
    static const char *const decisions[] = {"fnIIDFCheckExtractFromSourceInd", NULL};
    struct lu *lu = arena_new(&parse->staging->arena, sizeof *lu);
    lu->name = attribute(parse, node, "name", "");
    lu->source_available = flag(parse, node, "sourceAvailable", true);
    lu->record_affected = flag(parse, node, "recordAffected", false);
    choice(parse, node, "decision", decisions, 0);
    if (!check_name(parse, node, lu->name))
        return false;
    LIST_EACH (other, parse->staging->lus)
        if (strcasecmp((*other)->name, lu->name) == 0)
            return REFUSE(parse, node, "there is already an LU named \"%s\"", lu->name);
    LIST_ADD(parse->staging->lus, lu);

    for (const xmlNode *child = node->children; child; child = child->next) {
        if (!is_element(child, "table"))
            continue;
        if (lu->root)
            return REFUSE(parse, child, "%s has one root table, \"%s\"; nest the others inside it",
                          lu->name, lu->root->name);
        if (!read_table(parse, child, lu, NULL, attribute(parse, node, "topic", NULL)))
            return false;
    }
    return lu->root || REFUSE(parse, node, "%s needs a root <table>", lu->name);
}

static bool read_staging(const struct parse *parse, const xmlNode *root)
{
    for (const xmlNode *child = root->children; child; child = child->next)
        if (is_element(child, "lu") && !read_lu(parse, child))
            return false;
    if (parse->staging->lus.count == 0)
        return REFUSE(parse, root, "<staging> needs at least one %s", "<lu>");
    return parse->error->status == STATUS_OK;
}

struct staging *staging_parse(const char *path, struct slice text, struct error *error)
{
    xmlDoc *document = grammar_read(path, text.data, text.size, error);
    if (!document)
        return NULL;
    struct staging *staging = memory_new(1, sizeof *staging);
    staging->path = arena_copy(&staging->arena, slice_of(path)).data;
    staging->text = arena_copy(&staging->arena, text);
    struct parse parse = {staging, error};
    if (!read_staging(&parse, xmlDocGetRootElement(document)) || !plan_make(staging, error)) {
        staging_free(staging);
        staging = NULL;
    }
    xmlFreeDoc(document);
    return staging;
}
