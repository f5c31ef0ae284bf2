#include "staging/parse.h"

#include "staging/grammar.h"
#include "staging/plan.h"

enum {
    DEFAULT_TIMEOUT_MS = 10 * 1000,
    DEFAULT_RETRY_MS = 60 * 1000,
};

static bool read_lu(const struct parse *parse, const xmlNode *node)
{
    struct lu *lu = arena_new(&parse->staging->arena, sizeof *lu);
    *lu = (struct lu){
        .id = parse->staging->lus.count,
        .name = xml_text(parse, node, "name", ""),
        .source_available = xml_flag(parse, node, "sourceAvailable", true),
        .record_affected = xml_flag(parse, node, "recordAffected", false),
        .connection = xml_text(parse, node, "connection", "source"),
        .ignores_source_exceptions = xml_flag(parse, node, "ignoreSourceException", false),
        .timeout_ms = xml_duration(parse, node, "timeout", DEFAULT_TIMEOUT_MS),
        .retry_ms = xml_duration(parse, node, "retry", DEFAULT_RETRY_MS),
    };
    if (!xml_check_name(parse, node, lu->name))
        return false;
    LIST_EACH (other, parse->staging->lus)
        if (strcasecmp((*other)->name, lu->name) == 0)
            return REFUSE(parse, node, "there is already an LU named \"%s\"", lu->name);
    LIST_ADD(parse->staging->lus, lu);

    struct inherited inherited = {.topic = xml_text(parse, node, "topic", NULL)};
    if (!parse_functions(parse, node, lu) || !parse_method(parse, node, lu, &inherited.method))
        return false;
    lu->gates_source = inherited.method.gates_source;
    XML_EACH (child, node, "table") {
        if (lu->root)
            return REFUSE(parse, child, "%s has one root table, \"%s\"; nest the others inside it",
                          lu->name, lu->root->name);
        if (!parse_table(parse, child, lu, NULL, &inherited))
            return false;
    }
    if (!lu->root)
        return REFUSE(parse, node, "%s needs a root <table>", lu->name);
    return parse_lu_work(parse, node, lu, &inherited);
}

static bool read_staging(const struct parse *parse, const xmlNode *root)
{
    if (!parse_globals(parse, root) || !parse_functions(parse, root, NULL))
        return false;
    XML_EACH (child, root, "reference")
        if (!parse_reference(parse, child))
            return false;
    XML_EACH (child, root, "lu")
        if (!read_lu(parse, child))
            return false;
    if (parse->staging->lus.count == 0)
        return REFUSE(parse, root, "<staging> needs at least one %s", "<lu>");
    return parse_extensions_and_switches(parse, root) && parse->error->status == STATUS_OK;
}

/* Reading the document has put the contents of other files into it. */
static void keep_text(struct staging *staging, xmlDoc *document)
{
    xmlChar *text = NULL;
    int size = 0;
    xmlDocDumpMemoryEnc(document, &text, &size, "UTF-8");
    if (!text)
        abort();
    staging->text = arena_copy(&staging->arena, (struct slice){(const char *)text, (size_t)size});
    xmlFree(text);
}

struct staging *staging_parse(const char *path, struct slice text, struct error *error)
{
    xmlDoc *document = grammar_read(path, text.data, text.size, error);
    if (!document)
        return NULL;
    struct staging *staging = memory_new(1, sizeof *staging);
    staging->path = arena_copy(&staging->arena, slice_of(path)).data;
    staging->document = document;
    struct parse parse = {staging, error};
    if (!read_staging(&parse, xmlDocGetRootElement(document)) || !plan_make(staging, error)) {
        staging_free(staging);
        return NULL;
    }
    keep_text(staging, document);
    config_restore(staging);
    return staging;
}
