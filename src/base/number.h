/* Numbers to and from text, without losing a digit. */
#pragma once

#include "base/arena.h"
#include "base/value.h"

enum {
    INTEGER_TEXT_BYTES = 20
};

/* Gives an integer or a real if that gives back the same digits, and else the number's canonical
 * text. False if `text` is not a decimal number. */
bool number_parse(struct slice text, struct arena *arena, struct value *value);
/* number_parse also takes what people write, such as "01" and "1."; this does not. */
bool number_is_json(struct slice text, struct arena *arena);
/* Accepts only the one way of writing each integer: "7", but not "007", "+7" or "7.0". */
bool number_parse_integer(struct slice text, int64_t *integer);
/* Reads a big-endian two's complement integer, times ten to the power of minus `scale`. */
struct value number_from_unscaled(struct slice bytes, int scale, struct arena *arena);
/* Turns a value into the form in which 7, 7.0 and "7" are the same. */
void number_make_canonical(struct value *value, struct arena *arena);

/* The double with the digits that the float stands for: 3.14, and not 3.140000104904175. */
double number_widen(float real);

/* Writes at the end of `text`. */
struct slice number_format_integer(char text[INTEGER_TEXT_BYTES], int64_t integer);
void number_write_integer(struct buffer *out, int64_t integer);
/* The fewest digits that read back as `real`. */
void number_write_real(struct buffer *out, double real);
