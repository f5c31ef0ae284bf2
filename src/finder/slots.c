#include "finder/slots.h"

#include "base/key.h"
#include "store/layout.h"

/* Small enough that the pages just read are still in the CPU's cache when they are written. */
enum {
    MAX_SLOTS = 1024,
    MAX_SLOT_BYTES = MIB,
};

void slots_prepare(struct slots *slots, struct store *store, struct routing *routing,
                   const struct source *source)
{
    slots->store = store;
    slots->routing = routing;
    slots->source = source;

    if (slots->width == store_width(store, source))
        return;
    slots->width = store_width(store, source);
    struct tree_shape rows = layout_rows(source, slots->width);
    struct tree_shape gone = layout_gone(source);
    tree_close(slots->rows);
    tree_close(slots->gone);
    slots->rows = tree_open(&store->db, &rows);
    slots->gone = tree_open(&store->db, &gone);
}

void slots_free(struct slots *slots)
{
    tree_close(slots->rows);
    tree_close(slots->gone);
    arena_free(&slots->arena);
    map_free(&slots->by_key);
    buffer_free(&slots->scratch);
    free(slots->loaded.items);
}

struct value *slots_new_values(struct slots *slots)
{
    return arena_new(&slots->arena, slots->width * sizeof(struct value));
}

static struct trace *add_trace(struct slots *slots, struct slot *slot)
{
    struct trace *trace = arena_new(&slots->arena, sizeof *trace);
    trace->next = slot->traces;
    return slot->traces = trace;
}

static struct slot *load(struct slots *slots, struct slice key)
{
    size_t key_count = slots->source->key.count;
    struct slot *slot = arena_new(&slots->arena, sizeof *slot);
    slot->key = key;
    if (tree_seek(slots->rows, key, key_count)) {
        slot->row.values = slots_new_values(slots);
        row_read(slots->rows, &slot->row, slots->width);
        row_keep(&slot->row, slots->width, &slots->arena);
        slot->stored = slot->row;
    }
    bool may_have_traces = !slot->row.values || slots->source->merges;
    for (bool more = may_have_traces && tree_seek(slots->gone, key, key_count); more;
         more = tree_next(slots->gone)) {
        struct trace *trace = add_trace(slots, slot);
        struct slice packed = tree_bytes(slots->gone, key_count + 1);
        stamp_unpack(&packed, &trace->stamp);
        trace->commit = take_signed(&packed);
        trace->stored = trace->wanted = true;
    }
    LIST_ADD(slots->loaded, slot);
    return slot;
}

struct slot *slots_get(struct slots *slots, struct slice key)
{
    struct slot *slot = map_get(&slots->by_key, key);
    if (!slot) {
        slot = load(slots, key);
        map_put(&slots->by_key, key, slot);
    }
    return slot;
}

struct slot *slots_get_in_order(struct slots *slots, struct slice key)
{
    struct slot *last = slots->loaded.count ? slots->loaded.items[slots->loaded.count - 1] : NULL;
    return last && slice_equal(last->key, key) ? last : load(slots, key);
}

bool slots_are_many(const struct slots *slots)
{
    return slots->loaded.count >= MAX_SLOTS || slots->arena.used > MAX_SLOT_BYTES;
}

static struct trace *find_trace(const struct slot *slot, uint32_t upstream)
{
    struct trace *trace = slot->traces;
    while (trace && trace->stamp.upstream != upstream)
        trace = trace->next;
    return trace;
}

const struct stamp *slot_last_change(const struct slot *slot, uint32_t upstream)
{
    if (slot->row.values && slot->row.stamp.upstream == upstream)
        return &slot->row.stamp;
    const struct trace *trace = find_trace(slot, upstream);
    return trace && trace->wanted ? &trace->stamp : NULL;
}

bool slot_changed_after(const struct slots *slots, const struct slot *slot, int64_t commit)
{
    for (const struct trace *trace = slot->traces; trace; trace = trace->next)
        if (trace->commit > commit)
            return true;
    return slot->changed || slot->row.commit > commit || slots->last_truncate > commit;
}

void slot_leave_trace(struct slots *slots, struct slot *slot, const struct stamp *stamp)
{
    struct trace *trace = find_trace(slot, stamp->upstream);
    trace = trace ? trace : add_trace(slots, slot);
    trace->stamp = *stamp;
    trace->commit = slots->store->commit;
    trace->wanted = trace->changed = true;
}

void slot_set_row(struct slots *slots, struct slot *slot, const struct row *row)
{
    if (slot->row.values && slot->row.stamp.upstream != row->stamp.upstream &&
        slot->row.stamp.upstream != NO_UPSTREAM)
        slot_leave_trace(slots, slot, &slot->row.stamp);
    struct trace *trace = find_trace(slot, row->stamp.upstream);
    if (trace)
        trace->wanted = false;
    slot->row = *row;
    slot->changed = true;
}

static struct value keep_scratch(struct slots *slots)
{
    struct slice kept = arena_copy(&slots->arena, buffer_slice(&slots->scratch));
    return value_of_bytes(VALUE_BLOB, kept);
}

static void write_trace(struct slots *slots, const struct slot *slot, const struct trace *trace)
{
    struct value upstream = value_of_integer(trace->stamp.upstream);
    slots->scratch.size = 0;
    if (trace->wanted && trace->changed) {
        struct value values[MAX_KEY_COLUMNS + 2];
        size_t count = 0;
        for (struct slice key = slot->key; key.size;)
            values[count++] = key_take(&key, &slots->arena);
        stamp_pack(&slots->scratch, &trace->stamp);
        buffer_add_signed(&slots->scratch, trace->commit);
        values[count++] = upstream;
        values[count] = keep_scratch(slots);
        tree_put(slots->gone, values, value_of_integer(slots->store->now_ms));
    } else if (trace->stored && !trace->wanted) {
        buffer_add(&slots->scratch, slot->key);
        key_add(&slots->scratch, &upstream);
        tree_delete(slots->gone, buffer_slice(&slots->scratch));
    }
}

static void write_row(struct slots *slots, struct slot *slot)
{
    if (slot->row.values) {
        slot->row.commit = slots->store->commit;
        slots->scratch.size = 0;
        row_pack(&slots->scratch, &slot->row, row_sql_width(slots->width), slots->width);
        tree_put(slots->rows, slot->row.values, keep_scratch(slots));
    } else if (slot->stored.values) {
        tree_delete(slots->rows, slot->key);
    }
    routing_note(slots->routing, slots->source, slot->key, slot->stored.values, slot->row.values);
}

void slots_write(struct slots *slots)
{
    int64_t rows = 0;
    int64_t incomplete = 0;
    tree_finish(slots->rows);
    tree_finish(slots->gone);
    LIST_EACH (each, slots->loaded) {
        struct slot *slot = *each;
        for (const struct trace *trace = slot->traces; trace; trace = trace->next)
            write_trace(slots, slot, trace);
        if (!slot->changed)
            continue;
        write_row(slots, slot);
        rows += (slot->row.values != NULL) - (slot->stored.values != NULL);
        incomplete += (slot->row.values && row_is_incomplete(&slot->row, slots->width)) -
                      (slot->stored.values && row_is_incomplete(&slot->stored, slots->width));
    }
    tree_finish(slots->rows);
    tree_finish(slots->gone);
    counts_add(&slots->store->counts, COUNT_ROWS, slots->source->id, rows);
    counts_add(&slots->store->counts, COUNT_INCOMPLETE, slots->source->id, incomplete);
    slots->loaded.count = 0;
    map_free(&slots->by_key);
    arena_reset(&slots->arena);
}

static struct slice aside_name(struct slots *slots, struct slice key, struct slice second_key)
{
    slots->scratch.size = 0;
    buffer_add(&slots->scratch, key);
    buffer_add(&slots->scratch, second_key);
    return arena_copy(&slots->arena, buffer_slice(&slots->scratch));
}

void slots_put_aside(struct slots *slots, struct slice key, struct slice second_key,
                     const struct row *row)
{
    struct slice name = aside_name(slots, key, second_key);
    slots->scratch.size = 0;
    row_pack(&slots->scratch, row, 0, slots->width);
    DB_RUN(&slots->store->db, "REPLACE INTO _aside VALUES (?, ?, ?, ?)", "ibib",
           (int64_t)slots->source->id, name, slots->store->now_ms, buffer_slice(&slots->scratch));
}

void slots_list_aside(struct slots *slots, struct aside_names *names)
{
    struct db *db = &slots->store->db;
    sqlite3_stmt *query =
        db_query(db, "SELECT key FROM _aside WHERE source = ?", "i", (int64_t)slots->source->id);
    while (db_step(db, query))
        LIST_ADD(names->all, arena_copy(&slots->arena, db_column_bytes(query, 0)));
}

const struct row *slots_find_aside(struct slots *slots, struct slice key, struct slice second_key)
{
    struct db *db = &slots->store->db;
    sqlite3_stmt *query = db_query(db, "SELECT row FROM _aside WHERE source = ? AND key = ?", "ib",
                                   (int64_t)slots->source->id, aside_name(slots, key, second_key));
    struct row *row = NULL;
    while (db_step(db, query)) {
        row = arena_new(&slots->arena, sizeof *row);
        row->values = slots_new_values(slots);
        row_unpack(arena_copy(&slots->arena, db_column_bytes(query, 0)), row, 0, slots->width);
    }
    return row;
}

void slots_drop_aside(struct slots *slots, struct slice key, struct slice second_key)
{
    DB_RUN(&slots->store->db, "DELETE FROM _aside WHERE source = ? AND key = ?", "ib",
           (int64_t)slots->source->id, aside_name(slots, key, second_key));
}

void slots_drop_all_aside(struct slots *slots, struct slice key)
{
    DB_RUN(&slots->store->db, "DELETE FROM _aside WHERE source = ? AND key BETWEEN ? AND ?", "ibb",
           (int64_t)slots->source->id, key, aside_name(slots, key, slice_of("\xff")));
}
