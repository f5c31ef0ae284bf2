/* The invariant, applied naively, and compared with the store. */
#include <stdlib.h>
#include <string.h>

#include "model.h"

/* By node, the key of the instance's root row, and the row's own key. */
typedef struct {
    bool holds[MAX_NODES][KEYS][KEYS];
} membership;

static bool linked(const node *table, const row *child, const row *parent)
{
    for (int i = 0; i < table->link_count; i++) {
        int value = child->values[table->link_columns[i]];
        if (value == NULL_VALUE || value != parent->values[table->parent_columns[i]])
            return false;
    }
    return true;
}

static bool has_parent_among(const forest *trees, const database *data, const node *table,
                             const row *child, const bool *parents)
{
    for (int key = 0; key < KEYS; key++)
        if (parents[key] &&
            linked(table, child, &data->rows[trees->nodes[table->parent].source][key]))
            return true;
    return false;
}

static membership work_out(const forest *trees, const database *data)
{
    membership found = {0};
    for (int index = 0; index < trees->node_count; index++) {
        const node *table = &trees->nodes[index];
        for (int root = 0; root < KEYS; root++) {
            for (int key = 0; key < KEYS; key++) {
                const row *candidate = &data->rows[table->source][key];
                found.holds[index][root][key] =
                    candidate->present &&
                    (table->parent < 0 ? key == root
                                       : has_parent_among(trees, data, table, candidate,
                                                          found.holds[table->parent][root]));
            }
        }
    }
    return found;
}

static const char *iid_of(const forest *trees, int index, int root)
{
    while (trees->nodes[index].parent >= 0)
        index = trees->nodes[index].parent;
    if (key_width(trees->nodes[index].source) == 1)
        return format("%d", root);
    return format("%d:%d", root % VALUES, root / VALUES);
}

/* One table of one instance, in the form of project_dump. */
static const char *instance_table(const forest *trees, const database *data,
                                  const membership *members, int index, int root)
{
    const char *text = "";
    for (int key = 0; key < KEYS; key++) {
        if (!members->holds[index][root][key])
            continue;
        const int *values = data->rows[trees->nodes[index].source][key].values;
        text = format("%s\n%s:", text, iid_of(trees, index, root));
        for (int column = 0; column < COLUMNS; column++)
            text = values[column] == NULL_VALUE ? format("%s null", text)
                                                : format("%s %d", text, values[column]);
    }
    return text;
}

static long count_waiting(const forest *trees, const database *data, int index)
{
    const node *table = &trees->nodes[index];
    if (table->parent < 0)
        return 0;
    long rows =
        strtol(query(format("SELECT total(c%d) FROM _waiting_%s", table->link_count,
                            query(format("SELECT id FROM _table WHERE lu || '.' || name = '%s'",
                                         node_name(trees, index))))),
               NULL, 10);
    for (int key = 0; key < KEYS; key++) {
        const row *candidate = &data->rows[table->source][key];
        bool has_null = false;
        for (int i = 0; i < table->link_count; i++)
            has_null |= candidate->values[table->link_columns[i]] == NULL_VALUE;
        rows += candidate->present && has_null;
    }
    return rows;
}

static void check_counts(const forest *trees, const database *data, const membership *members)
{
    const json_t *status = store_status();
    long instances = 0;
    for (int index = 0; index < trees->node_count; index++) {
        long placed = 0, present = 0;
        for (int key = 0; key < KEYS; key++) {
            bool anywhere = false;
            for (int root = 0; root < KEYS; root++)
                anywhere |= members->holds[index][root][key];
            placed += anywhere;
            present += data->rows[trees->nodes[index].source][key].present;
        }
        if (trees->nodes[index].parent < 0)
            instances += placed;
        const char *name = node_name(trees, index);
        const json_t *counts = table_status(status, name);
        expect_number(format("rows of %s", name), integer_member(counts, "rows"), placed);
        expect_number(format("orphans of %s", name), integer_member(counts, "orphans"),
                      present - placed);
        expect_number(format("orphans of %s that wait or have no link", name),
                      count_waiting(trees, data, index), present - placed);
        expect_number(format("incomplete of %s", name), integer_member(counts, "incomplete"), 0);
    }
    expect_number("instances", integer_member(status, "instances"), instances);
}

void model_check(const forest *trees, const database *now, const database *earlier, long commit)
{
    membership members = work_out(trees, now), earlier_members = work_out(trees, earlier);
    lines dump = dump_lines();
    const char *affected = join(affected_since(commit), "\n");
    for (int index = 0; index < trees->node_count; index++) {
        const char *name = node_name(trees, index);
        lines expected = {0}, changed = {0};
        for (int root = 0; root < KEYS; root++) {
            const char *rows = instance_table(trees, now, &members, index, root);
            lines_add(&expected, rows);
            if (strcmp(rows, instance_table(trees, earlier, &earlier_members, index, root)) != 0)
                lines_add(&changed, format("%s %s\n", name, iid_of(trees, index, root)));
        }
        expect_same_lines(name, project_dump(dump, name, "id part a b note"),
                          split(join(expected, ""), "\n"));
        for (size_t i = 0; i < changed.count; i++)
            expect_contains(affected, changed.items[i]);
    }
    check_counts(trees, now, &members);
}
