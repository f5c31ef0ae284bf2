/* A socket in the store's folder, by which other processes ask the one writer for a sync. */
#pragma once

#include "sync/syncer.h"

/* The writer's side. It never blocks. NULL on failure. */
struct control *control_listen(const char *folder, const struct staging *staging,
                               struct error *error);
void control_close(struct control *control);
/* Answers the requests that are done, and gives new ones to the syncer. Call it between commits. */
void control_serve(struct control *control, struct syncer *syncer);

/* Waits until the writer has met the request. False if there is none, or it went away first. */
bool control_request(const char *folder, const struct sync_request *request);
