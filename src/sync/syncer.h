/* Chooses which instances to sync, and when. It works in the writer's transaction, a slice of time
 * at a go, so results commit with the clearing of their marks and the stream is never long held. */
#pragma once

#include "finder/effects.h"
#include "source/fetcher.h"

enum sync_mode {
    SYNC_ON,
    SYNC_OFF,
    SYNC_FORCE,
};

/* In the order of the enum, and ending in NULL. */
extern const char *const sync_mode_names[];

/* Someone's wish to have instances synced now, whatever the syncer's own mode. */
struct sync_request {
    const struct lu *lu;
    bool force;
    bool all;
    LIST(const char *) iids;

    size_t started; /* how many IIDs; or, for all, whether */
    bool done;      /* once the transaction in hand commits */
};

/* NULL on failure. Makes every instance due if the functions are not those of the last time. */
struct syncer *syncer_open(struct store *store, struct fetcher *fetcher, enum sync_mode mode,
                           struct error *error);
void syncer_close(struct syncer *syncer);
const struct interest *syncer_interest(const struct syncer *syncer);

/* The request is borrowed until it is done. */
void syncer_add_request(struct syncer *syncer, struct sync_request *request);
/* Stops the clock for timers, so that there is an end to what is due. */
void syncer_stop_clock(struct syncer *syncer, bool stopped);

/* Whether syncer_work would do something now. */
bool syncer_has_work(struct syncer *syncer);
/* Whether there is also nothing to wait for. */
bool syncer_is_settled(struct syncer *syncer);
/* With `behind`, leaves for later what the messages still to come may make needless. */
void syncer_work(struct syncer *syncer, int64_t budget_ms, bool behind);
