/* Strings, lists of lines, files and JSON, all released when the test ends. */
#ifndef TESTS_TEXT_H
#define TESTS_TEXT_H

#include <jansson.h>

#include "harness.h"

typedef struct {
    const char **items;
    size_t count, capacity;
} lines;

char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
char *repeat(char character, size_t count);

void lines_add(lines *list, const char *line);
lines lines_of(const char *const *words);
/* Empty pieces are left out. */
lines split(const char *text, const char *separators);
/* Puts the terminator after each line. */
char *join(lines list, const char *terminator);
/* Rearranges the list into its next order; false once it has wrapped round to the sorted one. */
bool next_permutation(lines list);

void write_file(const char *path, const char *text);
void append_file(const char *path, const char *text);
char *read_file(const char *path, size_t *size_or_null);

/* Turns {id:7, note:'a'} into {"id":7, "note":"a"}, leaving every digit as written. */
char *strict_json(const char *relaxed);
json_t *keep_json(json_t *value);
json_t *parse_json(const char *text);
char *json_text(const json_t *value);
const char *string_member(const json_t *object, const char *name);
long integer_member(const json_t *object, const char *name);

void expect_text(const char *actual, const char *expected);
void expect_contains(const char *text, const char *part);
void expect_number(const char *what, long actual, long expected);
void expect_json(const json_t *actual, const char *relaxed);
/* In any order; sorts both lists. */
void expect_same_lines(const char *what, lines actual, lines expected);

#endif
