/* Asks source databases on a thread for each, so that a slow or dead one holds up only the syncs
 * that need it. All calls are the writer's, but for the one marked. A connection is opened only
 * when there is a question for it. */
#pragma once

#include "source/connections.h"
#include "source/fetch.h"

/* Needs fetcher_free even if it sets the error. */
struct fetcher *fetcher_new(const struct connection_settings *settings, const char *environment,
                            struct error *error);
void fetcher_free(struct fetcher *fetcher);
bool fetcher_has_connection(const struct fetcher *fetcher, const char *name);

/* The caller fills in the question and submits it. It stays open until it is released. */
struct fetch *fetch_new(enum fetch_kind kind, const struct lu *lu, const char *connection,
                        struct slice iid);
/* Only for one that was not submitted. */
void fetch_free(struct fetch *fetch);
void fetcher_submit(struct fetcher *fetcher, struct fetch *fetch);
void fetcher_release(struct fetcher *fetcher, struct fetch *fetch);
void fetcher_release_instance(struct fetcher *fetcher, const struct lu *lu, struct slice iid);

/* An instance's open fetch for that question, or for any if it is 0; else NULL. */
const struct fetch *fetcher_find(const struct fetcher *fetcher, const struct lu *lu,
                                 struct slice iid, uint64_t question);
size_t fetcher_count_open(const struct fetcher *fetcher, const struct lu *lu);

/* Also fails the fetches of a connection that has been silent past its LU's timeout. */
bool fetcher_has_answer(struct fetcher *fetcher);
/* NULL if there is none. */
struct fetch *fetcher_take_answer(struct fetcher *fetcher);

/* Extracted rows go the way that messages do. The reading thread takes them, puts them into a
 * batch, and the writer confirms that batch; only then is the fetch answered. */
struct fetch *fetcher_take_extraction(struct fetcher *fetcher); /* the reading thread's */
void fetcher_confirm_extraction(struct fetcher *fetcher, struct fetch *fetch);
/* For any thread. */
bool fetcher_is_busy(const struct fetcher *fetcher);
