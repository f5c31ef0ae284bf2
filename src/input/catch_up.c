#include "input/catch_up.h"

static bool is_empty(const struct bits *bits)
{
    return bits_pack(bits).size == 0;
}

static void keep_only(struct bits *bits, const struct bits *kept, bool inverted)
{
    for (size_t index = 0; index < sizeof bits->bytes; index++)
        bits->bytes[index] &= (unsigned char)(inverted ? ~kept->bytes[index] : kept->bytes[index]);
}

static struct file_mark *own_mark(const struct catch_up *catch_up, size_t index)
{
    return &catch_up->offsets->files.items[catch_up->marks.items[index]];
}

void catch_up_begin_file(struct catch_up *catch_up)
{
    catch_up->refeed.reading++;
    catch_up->marks.count = catch_up->passed = 0;
    catch_up->held = (struct bits){0};
    catch_up->is_needed = false;
    LIST_EACH (partition, catch_up->offsets->partitions)
        catch_up->is_needed |= (*partition)->backfills.count > 0;
    LIST_EACH (mark, catch_up->offsets->files)
        catch_up->is_needed |= !is_empty(&mark->lacking);
}

/* A source is fed if the oldest mark that it lacks is of this file. */
void catch_up_plan(struct catch_up *catch_up)
{
    struct bits decided = {0};
    LIST_EACH (mark, catch_up->offsets->files) {
        bool is_own = false;
        for (size_t index = 0; index < catch_up->marks.count; index++)
            is_own |= own_mark(catch_up, index) == mark;
        struct bits first_lacking = mark->lacking;
        keep_only(&first_lacking, &decided, true);
        bits_add_all(&decided, &first_lacking);
        if (!is_own)
            bits_add_all(&catch_up->held, &first_lacking);
    }
}

static int64_t first_applied_from(const struct partition *partition, int64_t offset)
{
    LIST_EACH (range, partition->ranges)
        if (offset < range->next)
            return offset > range->first ? offset : range->first;
    return offset;
}

bool catch_up_offer(struct catch_up *catch_up, struct record *record)
{
    struct partition *partition = record->partition;
    bool is_new = record->offset >= partition_next(partition);
    /* Within a file, offsets that are missing were never messages, or have been compacted. */
    LIST_EACH (backfill, partition->backfills) {
        if (backfill->reading != catch_up->refeed.reading &&
            record->offset <= first_applied_from(partition, backfill->next))
            backfill->reading = catch_up->refeed.reading;
        if (is_new && backfill->reading == catch_up->refeed.reading)
            partition_advance_backfill(partition, backfill, record->offset);
    }
    if (!is_new)
        return refeed_offer(&catch_up->refeed, record);
    partition_end_backfills(partition);
    if (partition->backfills.count)
        refeed_withhold(&catch_up->refeed, record);
    return true;
}

bool catch_up_offer_line(struct catch_up *catch_up, struct record *record, int64_t line)
{
    struct bits *sources = &catch_up->for_line;
    memset(sources, 0xff, sizeof *sources);
    keep_only(sources, &catch_up->held, true);
    for (size_t index = catch_up->passed; index < catch_up->marks.count; index++) {
        if (own_mark(catch_up, index)->lines < line)
            continue;
        keep_only(sources, &own_mark(catch_up, index)->lacking, false);
        record->is_backfill = true;
    }
    if (record->is_backfill || !is_empty(&catch_up->held))
        record->only_sources = sources;
    return !is_empty(sources);
}

bool catch_up_pass(struct catch_up *catch_up, int64_t line)
{
    size_t before = catch_up->passed;
    for (; catch_up->passed < catch_up->marks.count; catch_up->passed++) {
        struct file_mark *mark = own_mark(catch_up, catch_up->passed);
        if (mark->lines > line)
            break;
        keep_only(&mark->lacking, &catch_up->held, false);
        mark->moved = true;
    }
    return catch_up->passed != before;
}
