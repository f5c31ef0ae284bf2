#include "draft/draft.h"

#include "base/log.h"
#include "draft/outline.h"
#include "lint/lint.h"

#include <ctype.h>

struct drafter {
    const struct draft_settings *settings;
    enum dialect dialect;
    struct outline outline;
    struct buffer text;
};

static const char *escape(struct drafter *drafter, const char *text)
{
    struct buffer out = {0};
    for (; *text; text++)
        if (strchr("&<>\"", *text) || iscntrl((unsigned char)*text) ||
            (text[0] == '-' && text[1] == '-')) /* which would end a comment */
            buffer_format(&out, "&#%d;", *text);
        else
            buffer_add_byte(&out, (unsigned char)*text);
    const char *kept = arena_copy(&drafter->outline.arena, buffer_slice(&out)).data;
    buffer_free(&out);
    return kept;
}

static const char *join(struct drafter *drafter, const struct column_names *names)
{
    const char *joined = "";
    for (size_t index = 0; index < names->count; index++)
        joined = arena_format(&drafter->outline.arena, "%s%s%s", joined, index ? " " : "",
                              names->at[index]);
    return joined;
}

static const char *describe_key(struct drafter *drafter, const struct foreign_key *key)
{
    return arena_format(&drafter->outline.arena, "%s(%s) to %s", key->owner->name,
                        join(drafter, &key->columns), key->target->name);
}

#define LINE(drafter, depth, format, ...)                                                          \
    buffer_format(&(drafter)->text, "%*s" format "\n", 2 * (depth), "", __VA_ARGS__)

/* A table that appears twice is stored once, and so needs its columns once. */
static bool is_first_of_its_table(const struct outline *outline, const struct branch *branch)
{
    struct branch *const *first = outline->branches.items;
    while ((*first)->table != branch->table)
        first++;
    return *first == branch;
}

static void write_columns(struct drafter *drafter, const struct schema_table *table, int depth)
{
    LIST_EACH (column, table->columns) {
        const char *type = types_describe(column, drafter->dialect, drafter->settings->decimals,
                                          &drafter->outline.arena);
        if (type)
            LINE(drafter, depth, "<column name=\"%s\" %s/>", escape(drafter, column->name), type);
    }
}

static void write_branch(struct drafter *drafter, const struct branch *branch, int depth)
{
    static const char *const actions[] = {"", " onDelete=\"cascade\"", " onDelete=\"setNull\""};
    const struct schema_table *table = branch->table;
    struct buffer *text = &drafter->text;
    if (branch->kind == BRANCH_ECHO)
        LINE(drafter, depth, "<!-- %s -->", "Here again for its ON DELETE, which is not logged.");
    if (!table->key.count)
        LINE(drafter, depth,
             "<!-- It has no primary key, so its messages need whole before-images%s. -->",
             drafter->dialect == DIALECT_POSTGRESQL ? ": REPLICA IDENTITY FULL" : "");
    buffer_format(text, "%*s<table name=\"%s\" source=\"%s\" key=\"%s\"", 2 * depth, "",
                  escape(drafter, branch->name),
                  escape(drafter, schema_full_name(table, &drafter->outline.arena)),
                  table->key.count ? escape(drafter, join(drafter, &table->key)) : "*");
    if (branch->parent)
        buffer_format(text, " stored=\"%s\"",
                      branch->children.count || !branch_link_is_in_key(branch) ? "true" : "false");
    buffer_add_text(text, ">\n");
    for (size_t index = 0; branch->parent && index < branch->link.count; index++)
        LINE(drafter, depth + 1, "<link column=\"%s\" parent=\"%s\"%s/>",
             escape(drafter, branch->link.at[index]),
             escape(drafter, branch->parent_columns.at[index]), actions[branch->on_delete]);
    if (is_first_of_its_table(&drafter->outline, branch))
        write_columns(drafter, table, depth + 1);
    LIST_EACH (child, branch->children)
        write_branch(drafter, *child, depth + 1);
    LINE(drafter, depth, "%s", "</table>");
}

static void write_preface(struct drafter *drafter)
{
    struct buffer *text = &drafter->text;
    buffer_add_text(
        text,
        "<!-- Drafted by iidfinder init from the source's keys. Remove the tables that you do "
        "not need.\n\n"
        "     Set skipped.operations=none on the Debezium connector, and\n"
        "     replace.null.with.default=false on its converter. The column types are for its\n"
        "     default time.precision.mode");
    buffer_add_text(text, drafter->settings->decimals == DECIMALS_BASE64
                              ? " and decimal.handling.mode."
                              : ", and for decimals sent as digits.");
    if (drafter->outline.unfollowed.count)
        buffer_add_text(text, "\n\n     No link follows these foreign keys, as each leads to a "
                              "table that has its place already:");
    LIST_EACH (key, drafter->outline.unfollowed)
        buffer_format(text, "\n       %s", escape(drafter, describe_key(drafter, *key)));
    buffer_add_text(text, " -->\n");
}

/* "order_line" gives "OrderLine". */
static const char *name_lu(struct drafter *drafter)
{
    const char *name = drafter->outline.branches.items[0]->name;
    char *camel = arena_new(&drafter->outline.arena, strlen(name) + 1);
    size_t size = 0;
    for (const char *at = name; *at; at++)
        if (*at != '_')
            camel[size++] = (char)(at == name || at[-1] == '_' ? toupper((unsigned char)*at) : *at);
    return escape(drafter, camel);
}

static void write_staging(struct drafter *drafter)
{
    const char *connection = drafter->settings->connection;
    write_preface(drafter);
    buffer_format(&drafter->text,
                  "<staging>\n  <lu name=\"%s\" sourceAvailable=\"false\" "
                  "decision=\"fnIIDFCheckExtractFromSourceInd\"",
                  name_lu(drafter));
    if (strcasecmp(connection, "source") != 0)
        buffer_format(&drafter->text, " connection=\"%s\"", escape(drafter, connection));
    buffer_add_text(&drafter->text, ">\n");
    write_branch(drafter, drafter->outline.branches.items[0], 2);
    buffer_add_text(&drafter->text, "  </lu>\n</staging>\n");
}

/* The lint sees only the file. Of these two findings, the database's own keys know better. */
static const char *reason_to_waive(enum lint_rule rule)
{
    return rule == LINT_ROOT_TABLE    ? "the source has this action, and logs nothing of it"
           : rule == LINT_FIRST_LEVEL ? "it is placed by the source's foreign key"
                                      : NULL;
}

static bool add_waivers(struct slice text, struct buffer *out, struct error *error)
{
    struct findings findings = {0};
    struct staging *staging = lint_begin(&findings, "the draft", text, &(struct config){0});
    lint_end(&findings);
    for (long number = 1; text.size; number++) {
        struct slice line = take_bytes(&text, strcspn(text.data, "\n") + 1);
        unsigned waived = 0;
        LIST_EACH (finding, findings.all) {
            if (finding->line != number || !(finding->waiver = reason_to_waive(finding->rule)))
                continue;
            if (!(waived >> finding->rule & 1))
                buffer_format(out, "%*s<!-- waive %s: %s -->\n", (int)strspn(line.data, " "), "",
                              lint_rules[finding->rule].name, finding->waiver);
            waived |= 1U << finding->rule;
        }
        buffer_add(out, line);
    }
    bool is_clean = lint_expect_none(&findings, SEVERITY_HEADS_UP, error);
    findings_free(&findings);
    staging_free(staging);
    return is_clean;
}

/* `key` has no way to write such a name. */
static bool check_key_names(const struct outline *outline, struct error *error)
{
    LIST_EACH (branch, outline->branches) {
        const struct schema_table *table = (*branch)->table;
        for (size_t index = 0; index < table->key.count; index++)
            if (strpbrk(table->key.at[index], ", \t\r\n"))
                return FAIL(error,
                            "the key column \"%s\" of %s has a space or comma in its name, which "
                            "staging.xml cannot hold; rename it",
                            table->key.at[index], table->name);
    }
    return true;
}

bool draft_write(struct odbc *odbc, const struct draft_settings *settings, struct buffer *text,
                 size_t *tables, struct error *error)
{
    struct schema schema = {0};
    struct drafter drafter = {.settings = settings, .dialect = odbc_dialect(odbc)};
    if (schema_read(&schema, odbc, error) &&
        outline_make(&drafter.outline, &schema, settings->root, error) &&
        check_key_names(&drafter.outline, error)) {
        write_staging(&drafter);
        add_waivers(slice_of(buffer_text(&drafter.text)), text, error);
        *tables = drafter.outline.branches.count;
        LIST_EACH (key, drafter.outline.unlogged)
            log_write(LEVEL_WARNING,
                      "the foreign key %s changes rows without logging it, in a way that no link "
                      "can repeat; the store will miss those changes",
                      describe_key(&drafter, *key));
    }
    buffer_free(&drafter.text);
    outline_free(&drafter.outline);
    schema_free(&schema);
    return error->status == STATUS_OK;
}
