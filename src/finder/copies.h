/* Rows of a table with key="*". Equal rows share a digest, and each copy has a number under it, so
 * a change must be told which copy is meant. The number of a streamed insert comes from its
 * position, so that one that is sent again meets itself. A delete that finds no copy leaves a trace
 * under a negative number, for the insert that another partition may yet bring. */
#pragma once

#include "batch/change.h"
#include "finder/slots.h"

/* The slots of the digest in hand. Starts zeroed. */
struct copies {
    struct buffer digest;
    LIST(struct slot *) all;
};

/* Rewrites the change's key, and gives its slot; or NULL if the change is to be skipped. Changes
 * must come in key order. */
struct slot *copies_choose(struct copies *copies, struct slots *slots, struct change *change);
void copies_free(struct copies *copies);
