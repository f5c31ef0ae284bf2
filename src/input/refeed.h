/* Hands a record that the store has read before to the sources that are behind in its partition. */
#pragma once

#include "batch/record.h"

/* Starts zeroed. */
struct refeed {
    struct bits sources;
    struct partition *partition;
    /* What the decoder sees in its place, so that a tombstone pairs with the delete before it. */
    struct partition stand_in;
    /* If not 0, only back-fills with this `reading` are fed. */
    int64_t reading;
};

/* For a record before its partition's next offset. False if no source wants it. */
bool refeed_offer(struct refeed *refeed, struct record *record);
/* Moves those sources past the record that was offered. */
void refeed_accept(struct refeed *refeed, const struct record *record);
/* Keeps a new record from the sources that have earlier ones to get first. */
void refeed_withhold(struct refeed *refeed, struct record *record);
