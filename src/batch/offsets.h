/* How far each partition and each file has been read. Inputs advance this; a batch carries a copy
 * of what moved, and the store commits that with the rows. Starts zeroed. */
#pragma once

#include "base/arena.h"
#include "base/map.h"

enum {
    NO_OFFSET = -1
};

/* Offsets from `first` up to, but not including, `next`. */
struct range {
    int64_t first, next;
};

struct partition {
    const char *topic;
    int32_t number;
    int64_t end;               /* the broker's, when last seen */
    int64_t last_offset;       /* the last record read, */
    uint64_t last_hash;        /* by which a re-created topic is told from the old one */
    uint64_t last_delete;      /* the hash of that record's key if it was a delete, else 0 */
    LIST(struct range) ranges; /* applied, in order */

    size_t saved_ranges; /* how many of the first ranges the store has as they are */
    bool moved;
    bool gap_reported;
    struct reading *reading; /* the Kafka input's own state, once it is reading this */
};

/* The start of a file, known by its contents. */
struct file_mark {
    int64_t id;
    uint64_t head_hash; /* of the first line */
    int64_t lines;
    uint64_t hash;     /* of all those lines */
    uint64_t identity; /* of the file as it then was, or 0; see `struct lines` */
    int64_t last_line; /* the byte at which the last of them starts */
    bool moved;
};

struct offsets {
    struct arena arena;
    struct map by_name;
    LIST(struct partition *) partitions;
    LIST(struct file_mark) files;
};

/* Adds the partition if it is new. The pointer lasts as long as `offsets`. */
struct partition *offsets_partition(struct offsets *offsets, struct slice topic, int32_t number);
/* Copies what has moved since the last call. Each partition's copy has only its unsaved ranges. */
void offsets_copy_moved(struct offsets *offsets, struct offsets *copy);
void offsets_free(struct offsets *offsets);

/* The offset to read next, or NO_OFFSET. */
int64_t partition_next(const struct partition *partition);
bool partition_has_applied(const struct partition *partition, int64_t offset);
/* Records that everything in `range`, which must not start before the next offset, is applied. */
void partition_advance(struct partition *partition, struct range range);
/* Forgets all that was read, for a topic that has begun again. */
void partition_restart(struct partition *partition);
