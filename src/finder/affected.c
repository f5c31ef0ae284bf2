#include "finder/affected.h"

#include "base/key.h"
#include "store/layout.h"

enum {
    MAX_PENDING_BYTES = 8 * MIB
};

void affected_note(struct affected *affected, const struct table *table, struct slice iid)
{
    struct value id = value_of_integer((int64_t)table->id);
    affected->key.size = 0;
    key_add(&affected->key, &id);
    buffer_add(&affected->key, iid);
    sorter_add(&affected->marks, buffer_slice(&affected->key), (struct slice){0});
    if (sorter_bytes(&affected->marks) > MAX_PENDING_BYTES)
        affected_write(affected);
}

void affected_write(struct affected *affected)
{
    struct sorter *marks = &affected->marks;
    if (!affected->tree) {
        struct tree_shape shape = layout_affected();
        affected->tree = tree_open(&affected->store->db, &shape);
    }
    sorter_sort(marks, 0);
    for (size_t index = 0; index < marks->entries.count;) {
        struct slice key = sorter_key(marks, index);
        tree_put_key(affected->tree, key, value_of_integer(affected->store->commit));
        index = sorter_skip(marks, index, key);
    }
    tree_finish(affected->tree);
    sorter_free(marks);
}

void affected_free(struct affected *affected)
{
    sorter_free(&affected->marks);
    tree_close(affected->tree);
    buffer_free(&affected->key);
}
