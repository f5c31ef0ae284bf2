/* A line drawn across partitions: "TOPIC[PARTITION]@OFFSET ...". It crosses a partition that it
 * does not name at the very start, so "earliest" names none. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

#define MARKS_EARLIEST "earliest"

struct mark {
    const char *topic;
    int32_t partition;
    int64_t offset;
};

struct marks {
    struct mark *at;
    size_t count;
};

bool marks_parse(const char *text, struct arena *arena, struct marks *marks);
int64_t marks_offset(const struct marks *marks, const char *topic, int32_t partition);

/* Appends to a line that is being written. */
void marks_add(struct buffer *line, struct mark mark);
/* Frees the line, and gives its text. */
const char *marks_finish(struct buffer *line, struct arena *arena);
