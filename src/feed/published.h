/* What a feed's topic holds, as a hash of each key's last value, for comparing a store with it.
 * It is kept in a temporary file, so its size is no limit. */
#pragma once

#include "feed/render.h"

struct published *published_open(void);
void published_close(struct published *published);
bool published_ok(const struct published *published, struct error *error);

/* Takes in the topic's messages, in their order. */
void published_note(struct published *published, const struct feed_message *message);
/* Forgets the message's key, and says whether the topic already has that message. */
bool published_take(struct published *published, const struct feed_message *message);
/* A tombstone for some key that has not been taken, which lasts until the next call. */
bool published_find_leftover(struct published *published, struct feed_message *tombstone);
