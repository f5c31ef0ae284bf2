#include "finder/passage.h"

/* Each starts the second part of a name. No key starts with a small letter. */
static const char row_tag[] = "r";
static const char sequel_tag[] = "s";
static const char arrival_tag[] = "a";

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
