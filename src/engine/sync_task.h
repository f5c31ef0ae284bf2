/* The task of syncing some instances now. */
#pragma once

#include "engine/task.h"

extern const struct task_kind sync_task;

/* Appends the request. With no IIDs, it is for all. */
void sync_task_pack(struct buffer *out, const char *lu, bool force, char *const *iids,
                    size_t count);
