/* A site's copy of the rule book, and which rule touched which messages. A store that has never had
 * a rule has neither table. */
#pragma once

#include "store/db.h"

enum {
    /* A range goes on across this many messages that the rule did not touch. */
    RULE_USE_GAP = 1000
};

struct rule_state {
    const char *site, *topic, *book; /* each may be NULL */
};

/* Offsets of a topic's partition; or lines of a file, which has no partition. */
struct rule_use {
    const char *rule, *origin;
    int32_t partition;
    int64_t first, last, messages;
    bool again; /* by a back-fill, so they may have been counted */
};

struct rule_uses {
    LIST(struct rule_use) all;
};

struct rule_state rule_state_load(struct db *db, struct arena *arena);
void rule_state_save(struct db *db, const struct rule_state *state);

/* By rule, origin, partition and offset. */
void rule_uses_load(struct db *db, struct rule_uses *uses, struct arena *arena);
void rule_uses_save(struct db *db, const struct rule_uses *uses);
