#include "store/sync_state.h"

#include "base/hash.h"
#include "base/key.h"

const char *const sync_status_names[SYNC_STATUSES] = {"current", "held",    "skipped",
                                                      "failed",  "waiting", "stale"};

enum {
    COLUMN_STATE = 2,
    COLUMN_STATUS,
    COLUMN_REASON,
    COLUMN_WAKE,
};

/* The status, reason and time are also columns, for the indexes and for people. */
static void pack(struct buffer *out, const struct sync_state *state)
{
    out->size = 0;
    buffer_add_byte(out, state->status);
    buffer_add_sized(out, (struct slice){state->reason, strlen(state->reason) + 1});
    buffer_add_signed(out, state->wake_ms);
    buffer_add_varint(out, (uint64_t)state->failures << 2 | state->timed_out << 1 | state->synced);
    buffer_add_sized(out, bits_pack(&state->pending));
    buffer_add_sized(out, bits_pack(&state->restructured));
    buffer_add_varint(out, state->entries.count);
    LIST_EACH (entry, state->entries) {
        buffer_add_varint(out, entry->structure);
        buffer_add_varint(out, entry->settings);
        buffer_add_signed(out, entry->timed_ms);
        buffer_add_byte(out, entry->due | entry->fresh << 1 | entry->restructured << 2);
    }
    LIST_EACH (global, state->globals) {
        buffer_add_varint(out, global->name);
        values_pack(out, &global->value, 1);
    }
}

void sync_state_load(struct sync_state *state, struct tree *states, struct slice key)
{
    state->stored = tree_seek(states, key, 2);
    state->loaded.size = 0;
    if (state->stored)
        buffer_add(&state->loaded, tree_bytes(states, COLUMN_STATE));
    buffer_text(&state->loaded); /* so that even a damaged reason ends */

    struct slice rest = buffer_slice(&state->loaded);
    state->status = (enum sync_status)(take_byte(&rest) % SYNC_STATUSES);
    state->reason = take_sized(&rest).data;
    state->wake_ms = take_signed(&rest);
    uint64_t flags = take_varint(&rest);
    state->synced = flags & 1;
    state->timed_out = flags & 2;
    state->failures = (unsigned)(flags >> 2);
    state->pending = state->restructured = (struct bits){0};
    bits_add_packed(&state->pending, take_sized(&rest));
    bits_add_packed(&state->restructured, take_sized(&rest));
    state->entries.count = state->globals.count = 0;
    for (uint64_t count = take_varint(&rest); count && rest.size; count--) {
        struct work_entry *entry = LIST_ADD(state->entries, (struct work_entry){0});
        entry->structure = (uint32_t)take_varint(&rest);
        entry->settings = (uint32_t)take_varint(&rest);
        entry->timed_ms = take_signed(&rest);
        flags = take_byte(&rest);
        entry->due = flags & 1;
        entry->fresh = flags & 2;
        entry->restructured = flags & 4;
    }
    while (rest.size) {
        struct kept_global *global =
            LIST_ADD(state->globals, (struct kept_global){.name = (uint32_t)take_varint(&rest)});
        values_unpack(&rest, &global->value, 1);
    }
}

void sync_state_save(struct sync_state *state, struct tree *states, struct slice key,
                     struct arena *arena)
{
    pack(&state->packed, state);
    if (slice_equal(buffer_slice(&state->packed), buffer_slice(&state->loaded)))
        return;
    const struct value null = {.kind = VALUE_NULL};
    struct value values[COLUMN_WAKE];
    key = arena_copy(arena, key);
    values[0] = key_take(&key, arena);
    values[1] = key_take(&key, arena);
    values[COLUMN_STATE] =
        value_of_bytes(VALUE_BLOB, arena_copy(arena, buffer_slice(&state->packed)));
    values[COLUMN_STATUS] = state->status == SYNC_CURRENT ? null : value_of_integer(state->status);
    values[COLUMN_REASON] = value_of_bytes(VALUE_TEXT, arena_copy(arena, slice_of(state->reason)));
    tree_put(states, values, state->wake_ms ? value_of_integer(state->wake_ms) : null);
}

static uint32_t name_of(const struct global *global)
{
    return (uint32_t)hash_bytes(slice_of(global->name));
}

void sync_state_restore_globals(const struct sync_state *state, const struct staging *staging,
                                struct value *values)
{
    LIST_EACH (kept, state->globals)
        LIST_EACH (global, staging->globals)
            if ((*global)->scope == GLOBAL_INSTANCE && name_of(*global) == kept->name)
                values[(*global)->id] = kept->value;
}

void sync_state_keep_globals(struct sync_state *state, const struct staging *staging,
                             const struct value *values, const char *environment)
{
    state->globals.count = 0;
    LIST_EACH (global, staging->globals) {
        struct value initial = global_initial_value(*global, environment);
        if ((*global)->scope == GLOBAL_INSTANCE && !value_equal(&values[(*global)->id], &initial))
            LIST_ADD(state->globals, (struct kept_global){name_of(*global), values[(*global)->id]});
    }
}

void sync_state_free(struct sync_state *state)
{
    free(state->entries.items);
    free(state->globals.items);
    buffer_free(&state->loaded);
    buffer_free(&state->packed);
}
