/* The records of a CSV file, through libcsv. */
#pragma once

#include "base/arena.h"
#include "load/text_file.h"

#include <csv.h>

struct csv_field {
    struct slice text;
    bool quoted;
};

struct records {
    struct text_file file;
    LIST(struct csv_field) fields; /* of the current record */
    int64_t line;                  /* on which that starts */

    struct csv_parser parser;
    struct arena arena;
    struct buffer raw;
    size_t raw_place;
    bool skips_spaces, has_ended_record;
};

/* Open `file` apart. With `skips_spaces`, those around a field are not part of it. */
void records_start(struct records *records, char separator, bool skips_spaces);
void records_stop(struct records *records);
/* Takes one line as a record. False if it is none. */
bool records_parse_line(struct records *records, struct slice line);
/* False at the end of the file and on failure. */
bool records_next(struct records *records, struct error *error);
