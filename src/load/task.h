/* The writer's part of `load`. Each request is one step for one source. */
#pragma once

#include "base/result.h"
#include "engine/task.h"
#include "store/loads.h"

enum load_step {
    LOAD_BEGIN, /* answers with a load_start */
    LOAD_PIECE, /* applies rows, and saves the mark in the same transaction */
    LOAD_END,   /* drops the mark, so that the next load starts afresh */
};

struct load_request {
    enum load_step step;
    const struct source *source;
    int64_t origin;

    /* Of a piece. */
    int64_t read_after; /* see struct change */
    int64_t truncates;  /* as the start had them */
    int64_t as_of_ms;   /* the rows are no older than this */
    bool is_export;     /* a column that the rows lack is unknown, rather than NULL */
    struct load_mark mark;
};

struct load_start {
    int64_t commit, truncates;
    struct load_mark mark;
};

extern const struct task_kind load_task;

/* `rows` may be NULL. */
void load_request_pack(struct buffer *out, const struct staging *staging,
                       const struct load_request *request, const struct result *rows);
/* It borrows from `answer`. */
struct load_start load_start_unpack(struct slice answer);
