/* A JSON row to an array of values in a source's column order, learning new columns on the way. */
#pragma once

#include "base/result.h"
#include "batch/batch.h"
#include "decode/connect.h"
#include "decode/convert.h"

/* A row as a message holds it. */
struct image {
    const struct json *object; /* or NULL */
    const struct row_types *types;
    bool has_markers;
};

/* A row of a result, as a message would hold it. It borrows from `rows` and the converter. */
struct image image_of_row(const struct result *rows, size_t row, struct converter *converter);

struct image_reader *image_reader_new(const struct source *source, struct catalog *catalog,
                                      struct converter *converter);
void image_reader_free(struct image_reader *reader);

/* These return NULL, or a problem that lasts as long as the converter's values. */

/* Fills those of the first key columns in `values` that are absent and that the image has. */
const char *image_fill_key(struct image_reader *reader, const struct image *image,
                           struct value *values);
/* Reads the known columns into an array that lasts until the next call. */
const char *image_read(struct image_reader *reader, const struct image *image,
                       struct value **values);
/* Then, once the row is known to be wanted, adds its other columns to the source and the array. */
const char *image_add_new_columns(struct image_reader *reader, const struct image *image,
                                  struct batch *batch, struct value **values, size_t *width);
