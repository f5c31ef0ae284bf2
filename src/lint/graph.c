/* A staging's trees, drawn for a terminal and for Graphviz. */
#include "lint/report.h"

#include <ctype.h>

struct drawing {
    struct buffer *out;
    bool is_graphviz;
};

/* A name stays text: it cannot steer a terminal, or end a label or put an entity in it. */
static void write_name(const struct drawing *drawing, const char *before, const char *name)
{
    buffer_add_text(drawing->out, before);
    for (; *name; name++) {
        if (drawing->is_graphviz && (*name == '"' || *name == '\\'))
            buffer_add_byte(drawing->out, '\\');
        buffer_add_byte(drawing->out, iscntrl((unsigned char)*name) ? '?' : (unsigned char)*name);
        if (drawing->is_graphviz && *name == '&')
            buffer_add_text(drawing->out, "amp;");
    }
}

static const char *gap(const struct drawing *drawing)
{
    return drawing->is_graphviz ? "\\n" : "  ";
}

static void write_columns(const struct drawing *drawing, const char *label,
                          const struct column_list *all, const struct columns *chosen)
{
    for (size_t index = 0; index < chosen->count; index++) {
        buffer_format(drawing->out, "%s%s", index ? "," : gap(drawing), index ? "" : label);
        write_name(drawing, " ", all->items[chosen->at[index]].name);
    }
}

static void write_streamed(const struct drawing *drawing, const char *name,
                           const struct source *source)
{
    write_name(drawing, "", name);
    if (strcmp(name, source->pattern) != 0) {
        buffer_add_text(drawing->out, gap(drawing));
        write_name(drawing, "from ", source->pattern);
    }
    if (source->keyless)
        buffer_format(drawing->out, "%sno key", gap(drawing));
    else
        write_columns(drawing, "key", &source->columns, &source->key);
}

static void write_table(const struct drawing *drawing, const struct table *table)
{
    write_streamed(drawing, table->name, table->source);
    if (!table->parent)
        write_columns(drawing, "IID", &table->source->columns, &table->link);
}

static void write_links(const struct drawing *drawing, const struct table *table)
{
    LIST_EACH (link, table->links) {
        write_name(drawing, link == table->links.items ? "" : ", ", link->column);
        write_name(drawing, " = ", table->parent->name);
        write_name(drawing, ".", link->parent);
    }
}

static void write_work(const struct drawing *drawing, const struct lu *lu, const void *table)
{
    LIST_EACH (work, lu->works) {
        if (work->kind == WORK_EXTRACTION || (work->table != table && work->local != table))
            continue;
        buffer_add_text(drawing->out, gap(drawing));
        write_name(drawing, "[", work->kind == WORK_ENRICHMENT ? work->function->name : work->name);
        buffer_add_byte(drawing->out, ']');
    }
}

static void write_local(const struct drawing *drawing, const struct local_table *local)
{
    write_name(drawing, "", local->name);
    buffer_format(drawing->out, "%slocal", gap(drawing));
    write_columns(drawing, "key", &local->columns, &local->key);
    write_work(drawing, local->lu, local);
}

/* ---- Text ---- */

static void write_branch(const struct drawing *drawing, const struct table *table,
                         struct buffer *indent, bool is_last)
{
    buffer_format(drawing->out, "%s%s", buffer_text(indent), is_last ? "└─ " : "├─ ");
    write_table(drawing, table);
    if (table->parent) {
        buffer_add_text(drawing->out, "  on ");
        write_links(drawing, table);
    }
    write_work(drawing, table->lu, table);
    buffer_add_byte(drawing->out, '\n');
    size_t size = indent->size;
    buffer_add_text(indent, is_last ? "   " : "│  ");
    for (size_t index = 0; index < table->children.count; index++)
        write_branch(drawing, table->children.items[index], indent,
                     index + 1 == table->children.count);
    indent->size = size;
}

void report_write_tree(const struct staging *staging, struct buffer *out)
{
    const struct drawing drawing = {out, false};
    struct buffer indent = {0};
    LIST_EACH (each, staging->lus) {
        const struct lu *lu = *each;
        write_name(&drawing, lu->id ? "\n" : "", lu->name);
        buffer_add_byte(out, '\n');
        write_branch(&drawing, lu->root, &indent, lu->locals.count == 0);
        for (size_t index = 0; index < lu->locals.count; index++) {
            buffer_add_text(out, index + 1 == lu->locals.count ? "└─ " : "├─ ");
            write_local(&drawing, lu->locals.items[index]);
            buffer_add_byte(out, '\n');
        }
    }
    LIST_EACH (reference, staging->references) {
        buffer_add_text(out, reference == staging->references.items ? "\n" : "");
        write_streamed(&drawing, (*reference)->name, (*reference)->source);
        buffer_add_text(out, "  reference\n");
    }
    buffer_free(&indent);
}

/* ---- Graphviz ---- */

static void write_nodes(const struct drawing *drawing, const struct table *table)
{
    buffer_format(drawing->out, "    table%zu [label=\"", table->id);
    write_table(drawing, table);
    write_work(drawing, table->lu, table);
    buffer_add_text(drawing->out, table->parent ? "\"];\n" : "\", style=bold];\n");
    LIST_EACH (child, table->children) {
        write_nodes(drawing, *child);
        buffer_format(drawing->out, "    table%zu -> table%zu [label=\" ", table->id, (*child)->id);
        write_links(drawing, *child);
        buffer_add_text(drawing->out, "\"];\n");
    }
}

void report_write_graphviz(const struct staging *staging, struct buffer *out)
{
    const struct drawing drawing = {out, true};
    buffer_add_text(out, "digraph staging {\n  node [shape=box];\n");
    LIST_EACH (lu, staging->lus) {
        buffer_format(out, "  subgraph cluster%zu {\n", (*lu)->id);
        write_name(&drawing, "    label=\"", (*lu)->name);
        buffer_add_text(out, "\";\n");
        write_nodes(&drawing, (*lu)->root);
        LIST_EACH (local, (*lu)->locals) {
            buffer_format(out, "    local%zu [label=\"", (*local)->id);
            write_local(&drawing, *local);
            buffer_add_text(out, "\", style=dashed];\n");
        }
        buffer_add_text(out, "  }\n");
    }
    LIST_EACH (reference, staging->references) {
        buffer_format(out, "  reference%zu [label=\"", (*reference)->signal);
        write_streamed(&drawing, (*reference)->name, (*reference)->source);
        buffer_add_text(out, "\\nreference\", style=rounded];\n");
    }
    buffer_add_text(out, "}\n");
}
