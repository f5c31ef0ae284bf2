/* The lines that `kcat -J` writes, which carry a record's topic, partition, offset and key. */
#pragma once

#include "base/buffer.h"
#include "decode/frames.h"

/* Starts zeroed but for `frames.registry`. */
struct kcat_reader {
    struct arena arena;
    LIST(struct header) headers;
    bool wants_time; /* which few readers do, and which is slow to parse */
    bool is_latin1;  /* the line has a character for each byte */
    bool must_wait;  /* for a schema; the line is to be read again */
    struct frames frames;
    struct buffer encoded;
};

/* False, leaving `record` alone, if `line` is something else. */
bool kcat_read(struct kcat_reader *reader, const struct json *line, struct offsets *offsets,
               struct record *record);
/* What `rpk` writes alike. False, leaving `record` alone, if `line` has no such place. */
bool kcat_read_place(const struct json *line, struct offsets *offsets, struct record *record);
/* A key or value: a string, or JSON that a tool has embedded. None if it is null or absent. */
struct slice kcat_text(const struct json *node);
void kcat_reader_free(struct kcat_reader *reader);

/* Appends a line. A record that is not all UTF-8 is written in base64, and says so.
 * The line also gets the schemas that are new to `registry`, if there is one. */
void kcat_write(struct buffer *out, const struct record *record, struct registry *registry);
