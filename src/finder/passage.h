/* Debezium sends a key change as a delete and an insert, which may be in different partitions. The
 * row's large values are in neither, so they must pass from the old key to the new one, however far
 * ahead either partition is read. These notes, kept among the rows set aside, say where they go. */
#pragma once

#include "finder/slots.h"

/* One key change. A row may pass between the same keys again, so the position is part of it. */
struct passage {
    struct slice from, to;
    struct stamp stamp;
};

/* The row that has left the old key, while the insert has not been read. NULL if there is none. */
const struct row *passage_find_row(struct slots *slots, const struct passage *passage);
void passage_put_row(struct slots *slots, const struct passage *passage, const struct row *row);
void passage_drop_row(struct slots *slots, const struct passage *passage);

/* Whether it lacks a value, or has one only on loan. */
bool passage_row_is_waiting(const struct slots *slots, const struct row *row);
/* Notes the passage by which a waiting row came to its key. */
void passage_note_arrival(struct slots *slots, const struct passage *passage);
bool passage_find_arrival(struct slots *slots, struct slice key, struct passage *arrival);
void passage_drop_arrival(struct slots *slots, struct slice key);

/* Notes that a row moved on while it still waited for the values of `arrival`. */
void passage_note_sequel(struct slots *slots, const struct passage *arrival,
                         const struct passage *sequel);
/* Makes `passage` its sequel, if it has one. */
bool passage_follow(struct slots *slots, struct passage *passage);

/* A key change that takes a row set aside is in doubt: a truncate that is read later may show that
 * row to have been gone, so that it was `other` which moved. `other` has the first one's stamp. */
void passage_note_doubt(struct slots *slots, const struct passage *passage,
                        const struct row *other);

typedef void passage_taker(struct slots *slots, struct passage passage, const struct row *row);

/* Calls `take` for each passage in doubt that the truncate decides, with the row that did move. */
void passage_resolve_doubts(struct slots *slots, const struct stamp *truncate, passage_taker *take);
