/* A whole table, a piece at a time: from a source database or from a file. */
#pragma once

#include "base/error.h"
#include "base/result.h"

enum {
    /* About what a piece takes in memory. */
    PIECE_BYTES = 8 * 1024 * 1024
};

struct row_reader {
    /* Fills `rows`, which is empty, and leaves it so at the end. `place` starts empty or as an
     * earlier reader of the same table left it, and moves past those rows. */
    bool (*next)(struct row_reader *reader, struct buffer *place, struct result *rows,
                 struct error *error);
    void (*close)(struct row_reader *reader);
};
