/* The lines of a file or pipe, with a way back to an earlier one. */
#pragma once

#include "base/buffer.h"
#include "input/input.h"

#include <stdio.h>

struct lines {
    const char *name;
    int descriptor;
    bool seekable, at_end;
    bool lacks_ending; /* the last line given */
    struct buffer bytes;
    size_t start, searched; /* in `bytes`: the next line, and how far it has no newline */
    int64_t fetched;        /* the offset in the stream of the end of `bytes` */
    int64_t origin;         /* where in a seekable file the stream starts */
    /* Differs once the file is changed or replaced; 0 if that cannot be promised. */
    uint64_t identity;
    int64_t line_offset; /* of the last line given */
    FILE *spool;         /* what a pipe gave while there was a way back */
    int64_t spooled;
    bool spooling;
};

/* "-" is standard input. With `may_rewind`, lines_rewind must be called once. */
bool lines_open(struct lines *lines, const char *path, bool may_rewind, struct error *error);
void lines_close(struct lines *lines);

/* A line comes without its ending or byte order mark, and lasts until the next call. */
enum input_status lines_next(struct lines *lines, int wait_ms, struct slice *line,
                             struct error *error);
/* Has the next call give that line again. */
void lines_put_back(struct lines *lines, struct slice line);
/* The offset of the next line. */
int64_t lines_tell(const struct lines *lines);
void lines_rewind(struct lines *lines, int64_t offset);

/* Without the white space at either end. */
struct slice line_trimmed(struct slice line);
