#include "batch/stamp.h"

enum {
    FLAG_WORDS = 3, /* how many words the position has; 0 if there is none */
    FLAG_TIME = 4,
    FLAG_SNAPSHOT = 8,
    FORM_SHIFT = 4,
    FORM_MASK = 7,
    FLAG_ARRIVAL = 0x80,
};

static bool have_positions(const struct stamp *left, const struct stamp *right)
{
    return left->has_position && right->has_position && left->upstream == right->upstream;
}

static int compare_positions(const struct stamp *left, const struct stamp *right)
{
    for (int word = POSITION_WORDS - 1; word >= 0; word--)
        if (left->position[word] != right->position[word])
            return left->position[word] < right->position[word] ? -1 : 1;
    return 0;
}

static bool is_earlier(const struct stamp *first, const struct stamp *second)
{
    return first->has_time && second->has_time && first->time_ms < second->time_ms;
}

/* A lower position with a later time is not behind: the source was reset. */
static bool is_behind(const struct stamp *change, const struct stamp *other)
{
    return have_positions(change, other) && compare_positions(change, other) < 0 &&
           !is_earlier(other, change);
}

static bool is_earlier_elsewhere(const struct stamp *change, const struct stamp *other)
{
    return change->partition != other->partition && change->partition != NO_PARTITION &&
           other->partition != NO_PARTITION && is_earlier(change, other);
}

bool stamp_is_stale(const struct stamp *change, const struct stamp *last)
{
    /* A transaction that was open during a snapshot streams positions below the snapshot's. */
    if (last->snapshot && !change->snapshot && !is_earlier_elsewhere(change, last))
        return false;
    return is_behind(change, last);
}

struct stamp stamp_inherit(const struct stamp *last, const struct stamp *change)
{
    struct stamp stamp = *last;
    stamp.letters_before = change->letters_before;
    stamp.retried = change->retried;
    stamp.inherited = true;
    return stamp;
}

bool stamp_supersedes(const struct stamp *later, const struct stamp *change)
{
    return change->retried && later->letters_before > change->letters_before &&
           (later->inherited || !stamp_is_stale(later, change));
}

bool stamp_is_truncated(const struct stamp *change, const struct stamp *truncate)
{
    if (stamp_supersedes(truncate, change))
        return true;
    return have_positions(change, truncate) ? is_behind(change, truncate)
                                            : is_earlier_elsewhere(change, truncate);
}

bool stamp_outlives(const struct stamp *row, const struct stamp *truncate)
{
    if (stamp_supersedes(row, truncate))
        return true;
    return have_positions(row, truncate) ? is_behind(truncate, row) : is_earlier(truncate, row);
}

bool stamp_is_older(const struct stamp *row, const struct stamp *change)
{
    /* A snapshot row's time is when it was read, which may be after changes that follow it. */
    if (have_positions(row, change) && row->snapshot && !change->snapshot)
        return compare_positions(row, change) < 0 ||
               (compare_positions(row, change) > 0 && is_earlier(row, change));
    if (have_positions(row, change))
        return is_behind(row, change) ||
               (compare_positions(row, change) > 0 && is_earlier(row, change));
    return !row->has_time || !change->has_time || is_earlier(row, change);
}

bool stamp_same_position(const struct stamp *left, const struct stamp *right)
{
    return have_positions(left, right) && compare_positions(left, right) == 0;
}

void stamp_pack(struct buffer *out, const struct stamp *stamp)
{
    unsigned words = stamp->has_position ? POSITION_WORDS : 0;
    while (words > 1 && stamp->position[words - 1] == 0)
        words--;
    char *start = buffer_room(out, (size_t)(POSITION_WORDS + 5) * MAX_VARINT_BYTES);
    char *at = start;
    uint64_t arrival =
        (uint64_t)stamp->letters_before << 2 | (uint64_t)stamp->retried << 1 | stamp->inherited;
    *at++ =
        (char)(words | (stamp->has_time ? FLAG_TIME : 0) | (stamp->snapshot ? FLAG_SNAPSHOT : 0) |
               (unsigned)stamp->form << FORM_SHIFT | (arrival ? FLAG_ARRIVAL : 0));
    if (arrival)
        at = varint_write(at, arrival);
    at = varint_write(at, stamp->upstream);
    at = varint_write(at, (uint32_t)stamp->partition + 1);
    if (stamp->has_time)
        at = varint_write(at, (uint64_t)stamp->time_ms);
    for (unsigned word = 0; word < words; word++)
        at = varint_write(at, stamp->position[word]);
    out->size += (size_t)(at - start);
}

void stamp_unpack(struct slice *packed, struct stamp *stamp)
{
    struct slice rest = *packed;
    unsigned flags = take_byte(&rest);
    stamp->has_position = flags & FLAG_WORDS;
    stamp->has_time = flags & FLAG_TIME;
    stamp->snapshot = flags & FLAG_SNAPSHOT;
    stamp->form = flags >> FORM_SHIFT & FORM_MASK;
    uint64_t arrival = flags & FLAG_ARRIVAL ? take_varint(&rest) : 0;
    stamp->letters_before = (int64_t)(arrival >> 2);
    stamp->retried = arrival & 2;
    stamp->inherited = arrival & 1;
    stamp->upstream = (uint32_t)take_varint(&rest);
    stamp->partition = (int32_t)(take_varint(&rest) - 1);
    stamp->time_ms = stamp->has_time ? (int64_t)take_varint(&rest) : 0;
    for (unsigned word = 0; word < POSITION_WORDS; word++)
        stamp->position[word] = word < (flags & FLAG_WORDS) ? take_varint(&rest) : 0;
    *packed = rest;
}
