/* A socket in the store's folder, by which other processes ask the one writer to do a task. */
#pragma once

#include "engine/engine.h"

/* The writer's side. It never blocks. `kinds` ends in NULL. NULL on failure. */
struct control *control_listen(struct engine *engine, const struct task_kind *const *kinds,
                               struct error *error);
void control_close(struct control *control);
/* Answers the requests that are done, and gives new ones to the engine. Call it between commits.
 * True while any is open. */
bool control_serve(struct control *control);

/* Waits until the writer has done the task, and sets `error` if that failed. False if there is no
 * writer, or it went away first. `answer` may be NULL. Any thread may call it. */
bool control_request(const char *folder, const struct task_kind *kind, struct slice request,
                     struct buffer *answer, struct error *error);
