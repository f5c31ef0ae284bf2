#include "store/agenda.h"

#include "base/key.h"
#include "store/layout.h"

enum {
    MAX_PENDING_BYTES = 12 * MIB
};

void agenda_open(struct agenda *agenda, struct db *db)
{
    *agenda = (struct agenda){
        .db = db,
        .due = tree_open(db, &layout_due),
        .fired = tree_open(db, &layout_fired),
        .ended = tree_open(db, &layout_ended),
        .traces = tree_open(db, &layout_traces),
    };
}

void agenda_close(struct agenda *agenda)
{
    tree_close(agenda->due);
    tree_close(agenda->fired);
    tree_close(agenda->ended);
    tree_close(agenda->traces);
    sorter_free(&agenda->marks);
    arena_free(&agenda->arena);
    buffer_free(&agenda->key);
}

struct slice agenda_key(struct agenda *agenda, size_t number, struct slice rest)
{
    struct value first = value_of_integer((int64_t)number);
    agenda->key.size = 0;
    key_add(&agenda->key, &first);
    buffer_add(&agenda->key, rest);
    return buffer_slice(&agenda->key);
}

static void write_marks(struct agenda *agenda)
{
    struct sorter *marks = &agenda->marks;
    sorter_sort(marks, 0);
    for (size_t index = 0; index < marks->entries.count;) {
        struct slice key = sorter_key(marks, index);
        struct bits had = {0};
        if (tree_seek(agenda->due, key, 2))
            bits_add_packed(&had, tree_bytes(agenda->due, 2));
        struct bits signals = had;
        for (size_t end = sorter_skip(marks, index, key); index < end; index++) {
            struct slice payload = sorter_payload(marks, index);
            bits_add(&signals, take_varint(&payload));
        }
        if (memcmp(&signals, &had, sizeof had) != 0)
            tree_put_key(
                agenda->due, key,
                value_of_bytes(VALUE_BLOB, arena_copy(&marks->arena, bits_pack(&signals))));
    }
    tree_finish(agenda->due);
    sorter_free(marks);
}

void agenda_finish(struct agenda *agenda)
{
    write_marks(agenda);
    tree_finish(agenda->fired);
    tree_finish(agenda->ended);
    tree_finish(agenda->traces);
    arena_reset(&agenda->arena);
}

static void bound_memory(struct agenda *agenda)
{
    if (sorter_bytes(&agenda->marks) + agenda->arena.used > MAX_PENDING_BYTES)
        agenda_finish(agenda);
}

void agenda_mark(struct agenda *agenda, const struct lu *lu, struct slice iid, size_t signal)
{
    char number[MAX_VARINT_BYTES];
    struct slice payload = {number, (size_t)(varint_write(number, signal) - number)};
    sorter_add(&agenda->marks, agenda_key(agenda, lu->id, iid), payload);
    agenda->has_due = true;
    bound_memory(agenda);
}

void agenda_mark_all(struct agenda *agenda, const struct lu *lu, size_t signal)
{
    struct tree_shape shape = layout_holdings(lu->root->route);
    struct tree *instances = tree_open(agenda->db, &shape);
    for (bool more = tree_seek(instances, slice_of(""), 0); more; more = tree_next(instances))
        agenda_mark(agenda, lu, key_prefix(tree_key(instances), 1), signal);
    tree_close(instances);
}

static void put(struct agenda *agenda, struct tree *tree, struct slice tail)
{
    tree_put_key(tree, arena_copy(&agenda->arena, buffer_slice(&agenda->key)),
                 value_of_bytes(VALUE_BLOB, arena_copy(&agenda->arena, tail)));
    bound_memory(agenda);
}

void agenda_add_fired(struct agenda *agenda, const struct lu *lu, struct slice iid, int64_t commit,
                      int64_t number, struct slice change)
{
    const struct value order[] = {value_of_integer(commit), value_of_integer(number)};
    agenda_key(agenda, lu->id, iid);
    key_add(&agenda->key, &order[0]);
    key_add(&agenda->key, &order[1]);
    put(agenda, agenda->fired, change);
}

void agenda_add_ended(struct agenda *agenda, const struct lu *lu, struct slice iid)
{
    agenda_key(agenda, lu->id, iid);
    put(agenda, agenda->ended, slice_of(""));
    agenda->has_ended = true;
}

void agenda_add_trace(struct agenda *agenda, const struct table *table, struct slice link)
{
    struct value packed = value_of_bytes(VALUE_BLOB, link);
    agenda_key(agenda, table->id, slice_of(""));
    key_add(&agenda->key, &packed);
    put(agenda, agenda->traces, slice_of(""));
    agenda->has_traces = true;
}
