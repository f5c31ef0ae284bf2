/* Watches a pipeline: notes in the store how long commits take and how far behind it is, and pauses
 * the input while a reader pins the log. Tasks and syncs go on, as that reader may wait for one. */
#pragma once

#include "engine/engine.h"
#include "input/input.h"

struct monitor *monitor_open(struct engine *engine);
void monitor_close(struct monitor *monitor);

/* For the reading thread. */
bool monitor_is_paused(const struct monitor *monitor);
void monitor_note_input(struct monitor *monitor, enum input_status status,
                        const struct record *record);
void monitor_seal(struct monitor *monitor, struct batch *batch);

/* For the writing thread, before and after each turn. `batch` may be NULL. */
void monitor_start_commit(struct monitor *monitor, const struct batch *batch);
void monitor_tend(struct monitor *monitor);
