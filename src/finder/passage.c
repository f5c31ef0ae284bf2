#include "finder/passage.h"

#include "base/key.h"

/* Each starts the second part of a name. No key starts with a small letter. */
static const char row_tag[] = "r";
static const char sequel_tag[] = "s";
static const char arrival_tag[] = "a";
static const char doubt_tag[] = "d";

static struct slice name_of(struct slots *slots, const char *tag, const struct passage *passage)
{
    const struct stamp *stamp = &passage->stamp;
    slots->scratch.size = 0;
    buffer_add_text(&slots->scratch, tag);
    buffer_add(&slots->scratch, passage->from);
    for (size_t word = 0; stamp->has_position && word < POSITION_WORDS; word++)
        buffer_add_signed(&slots->scratch, (int64_t)stamp->position[word]);
    return arena_copy(&slots->arena, buffer_slice(&slots->scratch));
}

const struct row *passage_find_row(struct slots *slots, const struct passage *passage)
{
    return slots_find_aside(slots, passage->to, name_of(slots, row_tag, passage));
}

void passage_put_row(struct slots *slots, const struct passage *passage, const struct row *row)
{
    slots_put_aside(slots, passage->to, name_of(slots, row_tag, passage), row);
}

void passage_drop_row(struct slots *slots, const struct passage *passage)
{
    slots_drop_aside(slots, passage->to, name_of(slots, row_tag, passage));
}

bool passage_row_is_waiting(const struct slots *slots, const struct row *row)
{
    for (size_t column = 0; row->values && column < slots->width; column++)
        if (row->values[column].kind == VALUE_UNKNOWN || row->values[column].borrowed)
            return true;
    return false;
}

/* A note is a row whose first value is a key. */
static void put_note(struct slots *slots, struct slice key, struct slice name,
                     struct slice other_key, const struct stamp *stamp)
{
    struct row note = {.values = slots_new_values(slots), .stamp = *stamp};
    note.values[0] = value_of_bytes(VALUE_BLOB, other_key);
    slots_put_aside(slots, key, name, &note);
}

void passage_note_arrival(struct slots *slots, const struct passage *passage)
{
    put_note(slots, passage->to, slice_of(arrival_tag), passage->from, &passage->stamp);
}

bool passage_find_arrival(struct slots *slots, struct slice key, struct passage *arrival)
{
    const struct row *note = slots_find_aside(slots, key, slice_of(arrival_tag));
    if (note)
        *arrival = (struct passage){value_bytes(note->values), key, note->stamp};
    return note;
}

void passage_drop_arrival(struct slots *slots, struct slice key)
{
    slots_drop_aside(slots, key, slice_of(arrival_tag));
}

void passage_note_sequel(struct slots *slots, const struct passage *arrival,
                         const struct passage *sequel)
{
    /* Positions that only rise keep a chain of sequels from being a circle. */
    if (stamp_is_stale(&arrival->stamp, &sequel->stamp))
        put_note(slots, arrival->to, name_of(slots, sequel_tag, arrival), sequel->to,
                 &sequel->stamp);
}

bool passage_follow(struct slots *slots, struct passage *passage)
{
    const struct row *note =
        slots_find_aside(slots, passage->to, name_of(slots, sequel_tag, passage));
    if (note)
        *passage = (struct passage){passage->to, value_bytes(note->values), note->stamp};
    return note;
}

/* Where the other row of a doubt waits, and receives the values that reach it meanwhile. */
static struct passage siding_of(const struct passage *passage)
{
    return (struct passage){passage->from, passage->from, passage->stamp};
}

void passage_note_doubt(struct slots *slots, const struct passage *passage, const struct row *other)
{
    struct passage siding = siding_of(passage);
    struct passage arrival;
    passage_put_row(slots, &siding, other);
    if (passage_row_is_waiting(slots, other) && passage_find_arrival(slots, siding.to, &arrival))
        passage_note_sequel(slots, &arrival, &siding);
    put_note(slots, passage->to, name_of(slots, doubt_tag, passage), passage->from,
             &passage->stamp);
}

static bool read_doubt(struct slots *slots, struct slice name, struct passage *passage)
{
    struct slice key = key_prefix(name, slots->source->key.count);
    struct slice rest = {name.data + key.size, name.size - key.size};
    bool is_doubt = rest.size && rest.data[0] == doubt_tag[0];
    const struct row *note = is_doubt ? slots_find_aside(slots, key, rest) : NULL;
    if (note)
        *passage = (struct passage){value_bytes(note->values), key, note->stamp};
    return note;
}

void passage_resolve_doubts(struct slots *slots, const struct stamp *truncate, passage_taker *take)
{
    struct aside_names names = {0};
    slots_list_aside(slots, &names);
    LIST_EACH (name, names.all) {
        struct passage passage;
        if (!read_doubt(slots, *name, &passage))
            continue;
        struct passage siding = siding_of(&passage);
        const struct row *other = passage_find_row(slots, &siding);
        if (!other || other->stamp.upstream != truncate->upstream ||
            stamp_outlives(&other->stamp, truncate))
            continue;
        slots_drop_aside(slots, passage.to, name_of(slots, doubt_tag, &passage));
        passage_drop_row(slots, &siding);
        put_note(slots, siding.to, name_of(slots, sequel_tag, &siding), passage.to, &passage.stamp);
        if (stamp_outlives(&passage.stamp, truncate))
            take(slots, passage, other);
    }
    free(names.all.items);
}
