/* The lines of a text file as UTF-8, whatever its line ends. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <iconv.h>
#include <stdio.h>

struct text_file {
    const char *path;
    int64_t line;  /* of the last one taken, from 1 */
    uint64_t hash; /* of the bytes that have been read */

    FILE *file;
    iconv_t converter;
    const char *encoding;
    struct buffer raw, text;
    size_t taken;
    bool ended, undecodable;
};

/* A byte order mark names the encoding; else `encoding` does. Needs closing only if it worked. */
bool text_file_open(struct text_file *file, const char *path, const char *encoding,
                    struct error *error);
void text_file_close(struct text_file *file);
/* A line with its end, which lasts until the next call. Empty at the end of the file and on
 * failure. */
struct slice text_file_next(struct text_file *file, struct error *error);
