/* A row that moves to another key: by one update, or by a delete and an insert. */
#include "finder/merging.h"
#include "finder/passage.h"

static enum outcome move_row(struct slots *slots, struct slot *slot, struct change *change)
{
    struct row moving;
    enum outcome left =
        merge_leave_key(slots, slots_get(slots, change->other_key), &change->stamp, &moving);
    enum outcome entered =
        merge_enter_key(slots, slot, change, moving.values ? &moving : NULL, false);
    return left == OUTCOME_APPLIED ? left : entered;
}

/* Gives values to the row that came by that passage, if it is at its key. False if it has yet to.
 */
static bool fill_arrived(struct slots *slots, const struct passage *passage,
                         const struct row *moving)
{
    struct slot *destination = slots_get(slots, passage->to);
    const struct stamp *last = slot_last_change(destination, passage->stamp.upstream);
    bool has_arrived = last && !stamp_is_older(last, &passage->stamp);
    if (has_arrived || !passage->stamp.has_position)
        merge_fill_gaps(slots, destination, moving, &passage->stamp, true);
    return has_arrived && passage->stamp.has_position;
}

/* Takes a row's values to where it is now, by way of each key that it has had since. */
static void hand_on(struct slots *slots, struct passage passage, const struct row *moving)
{
    do {
        const struct row *waiting = passage_find_row(slots, &passage);
        if (!waiting) {
            fill_arrived(slots, &passage, moving);
            continue;
        }
        struct row row = *waiting;
        if (merge_fill_row(slots, &row, moving, true))
            passage_put_row(slots, &passage, &row);
    } while (passage_follow(slots, &passage));
}

static struct value *on_loan(struct slots *slots, const struct value *values)
{
    struct value *loans = slots_new_values(slots);
    for (size_t column = 0; column < slots->width; column++) {
        loans[column] = values[column];
        loans[column].borrowed = value_is_known(&values[column]);
    }
    return loans;
}

/* The two halves of a key change may be read in either order; see passage.h. */
static enum outcome apply_delete_half(struct slots *slots, struct slot *slot,
                                      const struct change *change)
{
    struct row moving;
    enum outcome outcome = merge_leave_key(slots, slot, &change->stamp, &moving);
    if (!moving.values)
        return outcome;
    struct passage passage = {change->key, change->other_key, change->stamp};
    struct passage arrival;
    const struct stamp *witness = slot->row.vacated ? merge_find_witness(slots, slot) : NULL;
    if (witness && stamp_same_position(&slot->row.stamp, &change->stamp)) {
        struct row other = {
            .values = slot->row.values, .stamp = *witness, .partial = slot->row.partial};
        passage_note_doubt(slots, &passage, &other);
        moving.values = on_loan(slots, moving.values);
    } else if (!slot->row.values && passage_row_is_waiting(slots, &moving) &&
               passage_find_arrival(slots, slot->key, &arrival)) {
        passage_note_sequel(slots, &arrival, &passage);
        passage_drop_arrival(slots, slot->key);
    }
    if (!fill_arrived(slots, &passage, &moving))
        passage_put_row(slots, &passage, &moving);
    else if (passage_follow(slots, &passage))
        hand_on(slots, passage, &moving);
    return outcome;
}

static const struct row *find_lender(struct slots *slots, const struct passage *passage)
{
    const struct slot *origin = slots_get(slots, passage->from);
    const struct row *aside = merge_row_set_aside(slots, origin, &passage->stamp);
    return aside || merge_is_stale_for_old_key(slots, origin, &passage->stamp) ? aside
                                                                               : slot_row(origin);
}

static enum outcome apply_insert_half(struct slots *slots, struct slot *slot, struct change *change)
{
    struct passage passage = {change->other_key, change->key, change->stamp};
    const struct row *moving = passage_find_row(slots, &passage);
    bool is_handed_on = moving && !stamp_is_stale(&change->stamp, &moving->stamp);
    if (is_handed_on)
        passage_drop_row(slots, &passage);
    else
        moving = find_lender(slots, &passage);
    enum outcome outcome = merge_enter_key(slots, slot, change, moving, !is_handed_on);
    if (outcome == OUTCOME_APPLIED && passage_row_is_waiting(slots, &slot->row))
        passage_note_arrival(slots, &passage);
    return outcome;
}

enum outcome key_change_apply(struct slots *slots, struct slot *slot, struct change *change)
{
    return change->kind == CHANGE_UPDATE   ? move_row(slots, slot, change)
           : change->kind == CHANGE_DELETE ? apply_delete_half(slots, slot, change)
                                           : apply_insert_half(slots, slot, change);
}

void merge_resolve_doubts(struct slots *slots, const struct stamp *truncate)
{
    passage_resolve_doubts(slots, truncate, hand_on);
}
