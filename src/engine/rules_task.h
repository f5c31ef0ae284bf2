/* Retires a patch's rules at this site. */
#pragma once

#include "engine/task.h"
#include "rules/book.h"

extern const struct task_kind rules_task;

/* `site` and `topic` may be NULL. See site_patch. */
void rules_task_pack(struct buffer *out, const char *site, const char *topic, bool at_position,
                     const struct book *patch);
