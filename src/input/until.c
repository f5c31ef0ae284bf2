#include "input/until.h"

#include "base/log.h"
#include "base/number.h"

#include <ctype.h>
#include <inttypes.h>
#include <time.h>

/* No topic gets this far, so it is a time in milliseconds that was taken for an offset. */
static const int64_t unlikely_offset = 1000000000000;

static bool parse_time(const char *text, int64_t *time_ms)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &parts);
    if (rest && (*rest == 'T' || *rest == ' '))
        rest = strptime(rest + 1, "%H:%M", &parts);
    if (rest && *rest == ':')
        rest = strptime(rest, ":%S", &parts);
    *time_ms = 0;
    if (rest && *rest == '.')
        for (int64_t weight = 100; isdigit((unsigned char)*++rest); weight /= 10)
            *time_ms += weight * (*rest - '0');
    if (rest && *rest)
        rest = strptime(rest, "%z", &parts);
    /* timegm resets the zone, and turns 30 February into a day in March. */
    struct tm normal = parts;
    *time_ms += ((int64_t)timegm(&normal) - parts.tm_gmtoff) * 1000;
    return rest && !*rest && strspn(text, "0123456789") == 4 && normal.tm_mday == parts.tm_mday;
}

bool until_parse(const char *text, struct until *until)
{
    until->kind = number_parse_integer(slice_of(text), &until->last) ? UNTIL_OFFSET : UNTIL_TIME;
    return until->kind == UNTIL_OFFSET ? until->last >= 0 && until->last < unlikely_offset
                                       : parse_time(text, &until->last);
}

static struct sequence *sequence_of(struct cutoff *cutoff, const struct record *record)
{
    if (!record->partition)
        return &cutoff->file;
    uintptr_t address = (uintptr_t)record->partition;
    struct slice name = {(const char *)&address, sizeof address};
    struct sequence *sequence = map_get(&cutoff->partitions, name);
    if (!sequence) {
        sequence = arena_new(&cutoff->arena, sizeof *sequence);
        map_put(&cutoff->partitions, arena_copy(&cutoff->arena, name), sequence);
    }
    return sequence;
}

enum placing {
    PLACE_EARLIER,
    PLACE_LATER,
    PLACE_WITH_PREVIOUS, /* it has no place of its own, and needs none */
    PLACE_UNKNOWN,
};

static enum placing place_of(const struct cutoff *cutoff, int64_t offset_or_time)
{
    return offset_or_time > cutoff->until.last ? PLACE_LATER : PLACE_EARLIER;
}

/* The source's time is when the change happened; Kafka's serves for messages without one. */
static enum placing place_in_time(struct cutoff *cutoff, const struct record *record,
                                  struct sequence *sequence)
{
    const struct peek *peek = &cutoff->peek;
    bool follows_delete = sequence->ends_in_delete;
    bool is_change = peek_at(&cutoff->peek, record);
    sequence->ends_in_delete = is_change && !peek->is_tombstone && peek->event.kind == EVENT_DELETE;
    if (!is_change || (peek->is_tombstone && follows_delete))
        return PLACE_WITH_PREVIOUS;
    if (peek->event.stamp.has_time)
        return place_of(cutoff, peek->event.stamp.time_ms);
    if (record->time_ms > 0)
        return place_of(cutoff, record->time_ms);
    return peek->event.stamp.snapshot || (peek->is_tombstone && !record->key.size)
               ? PLACE_WITH_PREVIOUS
               : PLACE_UNKNOWN;
}

static enum placing place_by_offset(struct cutoff *cutoff, const struct record *record)
{
    if (record->partition)
        return place_of(cutoff, record->offset);
    bool is_blank = !record->value.size && !record->key.size;
    return is_blank || !peek_at(&cutoff->peek, record) ? PLACE_WITH_PREVIOUS : PLACE_UNKNOWN;
}

enum cutoff_verdict cutoff_judge(struct cutoff *cutoff, const struct record *record,
                                 bool was_applied, struct error *error)
{
    struct sequence *sequence = sequence_of(cutoff, record);
    bool by_offset = cutoff->until.kind == UNTIL_OFFSET;
    enum placing placing =
        by_offset ? place_by_offset(cutoff, record) : place_in_time(cutoff, record, sequence);
    const char *problem = NULL;
    if (placing == PLACE_LATER && was_applied)
        problem = "this store has already applied the message, which lies after --until; replay "
                  "into a new store";
    else if (placing == PLACE_UNKNOWN)
        problem = by_offset ? "--until needs the message's topic, partition and offset; give a "
                              "time, or capture it with `kcat -J`"
                            : "--until needs a time, and the message has none; capture it with "
                              "`kcat -J`";
    if (problem) {
        error_set(error, STATUS_FAILED, "%s:%" PRId64 ": %s", record->file, record->line, problem);
        return CUTOFF_FAILED;
    }
    if (was_applied || (placing != PLACE_LATER && !sequence->is_held))
        return CUTOFF_PASS;
    sequence->is_held = cutoff->file.is_held = true;
    cutoff->held += record->value.size || record->key.size;
    cutoff->held_though_earlier += placing == PLACE_EARLIER;
    return CUTOFF_HOLD;
}

void cutoff_finish(struct cutoff *cutoff)
{
    if (cutoff->held)
        log_write(LEVEL_NOTE, "messages left for later by --until: %" PRId64, cutoff->held);
    if (cutoff->held_though_earlier)
        log_write(LEVEL_WARNING,
                  "messages from before --until that were left out, as they follow a later one: "
                  "%" PRId64 ". If a file mixes partitions, capture it with `kcat -J`",
                  cutoff->held_though_earlier);
    map_free(&cutoff->partitions);
    arena_free(&cutoff->arena);
    peek_free(&cutoff->peek);
}
