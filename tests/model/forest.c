/* Random LUs. Any source table may be anywhere, so self-joins and shared rows are common. */
#include "model.h"

const char *const column_names[COLUMNS] = {"id", "part", "a", "b", "note"};

int key_width(int source)
{
    return 1 + source % 2;
}

int key_of(int source, const row *values)
{
    return values->values[0] + (key_width(source) == 2 ? VALUES * values->values[1] : 0);
}

const char *node_name(const forest *trees, int index)
{
    return format("U%d.n%d", trees->nodes[index].unit, index);
}

static const char *table_element(const forest *trees, int index)
{
    const node *table = &trees->nodes[index];
    lines links = {0}, children = {0};
    for (int i = 0; i < table->link_count; i++)
        lines_add(&links,
                  format("<link column='%s' parent='%s'/>", column_names[table->link_columns[i]],
                         column_names[table->parent_columns[i]]));
    for (int child = index + 1; child < trees->node_count; child++)
        if (trees->nodes[child].parent == index)
            lines_add(&children, table_element(trees, child));
    bool stored = table->parent < 0 || children.count > 0 || random_below(2);
    return format("<table name='n%d' source='public.t%d' key='%s' stored='%s'>\n%s%s</table>",
                  index, table->source, key_width(table->source) == 2 ? "id part" : "id",
                  stored ? "true" : "false", join(links, "\n"), join(children, "\n"));
}

static node random_child(int unit, int parent)
{
    node child = {unit, random_below(SOURCE_TABLES), parent, .link_count = 1};
    child.link_count += random_below(4) == 0;
    int own = random_below(LINKABLE_COLUMNS), theirs = random_below(LINKABLE_COLUMNS);
    for (int i = 0; i < child.link_count; i++) {
        child.link_columns[i] = (own + i) % LINKABLE_COLUMNS;
        child.parent_columns[i] = (theirs + i) % LINKABLE_COLUMNS;
    }
    return child;
}

forest forest_random(void)
{
    forest trees = {0};
    lines units = {0};
    for (int unit = 0, unit_count = 1 + random_below(3); unit < unit_count; unit++) {
        int root = trees.node_count++;
        trees.nodes[root] = (node){unit, random_below(SOURCE_TABLES), .parent = -1};
        for (int size = 1, wanted = 2 + random_below(4); size < wanted; size++)
            trees.nodes[trees.node_count++] = random_child(unit, root + random_below(size));
        lines_add(&units, format("<lu name='U%d' recordAffected='true'>\n%s\n</lu>", unit,
                                 table_element(&trees, root)));
    }
    write_staging(join(units, "\n"));
    return trees;
}
