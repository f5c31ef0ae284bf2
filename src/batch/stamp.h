/* Where and when a change happened at its source, and the rules for which of two came first. */
#pragma once

#include "base/buffer.h"

enum {
    POSITION_WORDS = 3,
    NO_PARTITION = -1,
    NO_UPSTREAM = 0,
};

/* How the source writes a position. Stores keep these numbers. */
enum position_form {
    POSITION_LSN,        /* PostgreSQL */
    POSITION_SCN,        /* Oracle */
    POSITION_BINLOG,     /* MySQL */
    POSITION_COMMIT_LSN, /* SQL Server */
    POSITION_TRAIL,      /* GoldenGate */
};

struct stamp {
    uint64_t position[POSITION_WORDS]; /* least significant first */
    int64_t time_ms;
    int64_t letters_before; /* the last dead letter's id when it came: its place among those */
    uint32_t upstream;      /* positions compare only within one */
    int32_t partition;
    bool has_position, has_time, snapshot;
    uint8_t form;
    bool retried;   /* it is the dead letter after `letters_before` */
    bool inherited; /* it had no position, and this is that of the change before it */
};

/* The stamp that a key keeps after a change that has no position. */
struct stamp stamp_inherit(const struct stamp *last, const struct stamp *change);
/* Whether `change` is a retried dead letter that `later` would have overwritten. */
bool stamp_supersedes(const struct stamp *later, const struct stamp *change);

/* Whether `change` must be skipped, given the last change to the same key. */
bool stamp_is_stale(const struct stamp *change, const struct stamp *last);
/* Whether a truncate came after `change`, and so covers it. */
bool stamp_is_truncated(const struct stamp *change, const struct stamp *truncate);
/* Whether a row is newer than a truncate, and so stays. */
bool stamp_outlives(const struct stamp *row, const struct stamp *truncate);
/* Whether `row` was certainly written before `change`, and is not that change or its sequel. */
bool stamp_is_older(const struct stamp *row, const struct stamp *change);
bool stamp_same_position(const struct stamp *left, const struct stamp *right);

void stamp_pack(struct buffer *out, const struct stamp *stamp);
void stamp_unpack(struct slice *packed, struct stamp *stamp);
