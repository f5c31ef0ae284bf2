/* Retrying and dropping dead letters. Each task takes one page, so that the stream never waits
 * long. */
#pragma once

#include "engine/task.h"
#include "repair/redecode.h"

struct letter_outcome {
    int64_t after; /* for the next page's filter */
    bool ended;
    int64_t removed;
    int64_t stale; /* changes in those, which newer ones had overtaken */
    int64_t stayed;
    char why[512]; /* the first of them stayed */
};

extern const struct task_kind letter_retry_task, letter_drop_task;

void letter_request_pack(struct buffer *out, const struct letter_request *request);
/* Adds a task's answer to what earlier pages gave. */
void letter_outcome_add(struct letter_outcome *outcome, struct slice answer);
