/* Moves where partitions are read. Going back is a back-fill, so what the store has read stays
 * known; going forward leaves a gap. */
#pragma once

#include "engine/task.h"
#include "store/store.h"

struct move {
    const char *topic;
    int32_t partition;
    size_t source;    /* or EVERY_SOURCE, which can only go forward */
    int64_t from, to; /* `from` is NO_OFFSET in a partition that has not been read */
};

struct moves {
    LIST(struct move) all;
};

/* Adds what it takes for the partition to be read from `offset`: for all that it feeds, or `only`
 * for one source. `is_whole` says that all of the topic is to be read again from its start. Fails
 * if that could leave wrong rows. */
bool reset_plan(struct moves *moves, struct store *store, const struct catalog *catalog,
                const struct partition *partition, const struct source *only, int64_t offset,
                bool is_whole, struct error *error);

extern const struct task_kind reset_task;
/* `gives_up_files` is a source that is to do without the files that it lacks, or NULL. */
void reset_pack(struct buffer *out, const struct moves *moves, const struct source *gives_up_files);
