#include "batch/offsets.h"

#include "base/bounds.h"

#include <assert.h>

struct partition *offsets_partition(struct offsets *offsets, struct slice topic, int32_t number)
{
    char name[sizeof number + MAX_NAME_BYTES];
    assert(topic.size <= MAX_NAME_BYTES);
    memcpy(mempcpy(name, &number, sizeof number), topic.data, topic.size);
    struct slice key = {name, sizeof number + topic.size};
    struct partition *partition = map_get(&offsets->by_name, key);
    if (partition)
        return partition;

    key = arena_copy(&offsets->arena, key);
    partition = arena_new(&offsets->arena, sizeof *partition);
    partition->topic = key.data + sizeof number;
    partition->number = number;
    partition->end = partition->last_offset = NO_OFFSET;
    map_put(&offsets->by_name, key, partition);
    LIST_ADD(offsets->partitions, partition);
    return partition;
}

void offsets_copy_moved(struct offsets *offsets, struct offsets *copy)
{
    LIST_EACH (each, offsets->partitions) {
        struct partition *from = *each;
        if (!from->moved)
            continue;
        struct partition *to = offsets_partition(copy, slice_of(from->topic), from->number);
        to->end = from->end;
        to->last_offset = from->last_offset;
        to->last_hash = from->last_hash;
        to->last_delete = from->last_delete;
        to->saved_ranges = from->saved_ranges;
        for (; from->saved_ranges < from->ranges.count; from->saved_ranges++)
            LIST_ADD(to->ranges, from->ranges.items[from->saved_ranges]);
        from->moved = false;
    }
    LIST_EACH (file, offsets->files) {
        if (file->moved)
            LIST_ADD(copy->files, *file);
        file->moved = false;
    }
}

void offsets_free(struct offsets *offsets)
{
    LIST_EACH (partition, offsets->partitions)
        free((*partition)->ranges.items);
    free(offsets->partitions.items);
    free(offsets->files.items);
    map_free(&offsets->by_name);
    arena_free(&offsets->arena);
    *offsets = (struct offsets){0};
}

int64_t partition_next(const struct partition *partition)
{
    size_t count = partition->ranges.count;
    return count ? partition->ranges.items[count - 1].next : NO_OFFSET;
}

bool partition_has_applied(const struct partition *partition, int64_t offset)
{
    size_t low = 0;
    size_t high = partition->ranges.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct range *range = &partition->ranges.items[middle];
        if (offset < range->first)
            high = middle;
        else if (offset >= range->next)
            low = middle + 1;
        else
            return true;
    }
    return false;
}

void partition_advance(struct partition *partition, struct range range)
{
    assert(range.first >= partition_next(partition) && range.first >= 0);
    if (partition->ranges.count && range.first == partition_next(partition))
        partition->ranges.items[partition->ranges.count - 1].next = range.next;
    else
        LIST_ADD(partition->ranges, range);
    if (partition->saved_ranges == partition->ranges.count)
        partition->saved_ranges--;
    partition->moved = true;
}

void partition_restart(struct partition *partition)
{
    partition->ranges.count = partition->saved_ranges = 0;
    partition->last_offset = NO_OFFSET;
    partition->last_hash = partition->last_delete = 0;
    partition->moved = true;
}
