#include "input/refeed.h"

bool refeed_offer(struct refeed *refeed, struct record *record)
{
    struct partition *partition = refeed->partition = record->partition;
    refeed->sources = (struct bits){0};
    refeed->stand_in = (struct partition){.topic = partition->topic, .number = partition->number};
    LIST_EACH (backfill, partition->backfills) {
        if (backfill->next > record->offset || backfill->reading != refeed->reading)
            continue;
        bits_add(&refeed->sources, backfill->source);
        if (backfill->last_delete)
            refeed->stand_in.last_delete = backfill->last_delete;
        record->is_backfill = true;
    }
    if (record->is_backfill) {
        record->partition = &refeed->stand_in;
        record->only_sources = &refeed->sources;
    }
    return record->is_backfill;
}

void refeed_accept(struct refeed *refeed, const struct record *record)
{
    struct partition *partition = refeed->partition;
    LIST_EACH (backfill, partition->backfills) {
        if (!bits_has(&refeed->sources, backfill->source) || backfill->next > record->offset)
            continue;
        backfill->last_delete = refeed->stand_in.last_delete;
        partition_advance_backfill(partition, backfill, record->offset + 1);
    }
    partition_end_backfills(partition);
}

void refeed_withhold(struct refeed *refeed, struct record *record)
{
    memset(&refeed->sources, 0xff, sizeof refeed->sources);
    LIST_EACH (backfill, record->partition->backfills)
        bits_remove(&refeed->sources, backfill->source);
    record->only_sources = &refeed->sources;
}
