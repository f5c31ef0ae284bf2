/* Back-fills from capture files. A source is fed only in order: not from a file that starts after
 * what it needs next, and not from a file without offsets while it lacks an earlier one. */
#pragma once

#include "input/refeed.h"

/* Starts zeroed but for `offsets`. */
struct catch_up {
    struct offsets *offsets;
    struct refeed refeed;
    bool is_needed;       /* some source was behind when the file was opened */
    LIST(size_t) marks;   /* the indexes of those that the file starts with, shortest first */
    size_t passed;        /* how many of them have been read through */
    struct bits held;     /* the sources that lack an earlier file */
    struct bits for_line; /* the current record's `only_sources` */
};

void catch_up_begin_file(struct catch_up *catch_up);
/* Once `marks` is complete. */
void catch_up_plan(struct catch_up *catch_up);
/* For a record with an offset. False if it has been read before, and no source wants it. */
bool catch_up_offer(struct catch_up *catch_up, struct record *record);
/* The same for one without, which ends on that line. */
bool catch_up_offer_line(struct catch_up *catch_up, struct record *record, int64_t line);
/* Notes that all up to that line has been applied. True if a mark has changed. */
bool catch_up_pass(struct catch_up *catch_up, int64_t line);
