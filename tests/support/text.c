#include "text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_DIFFERENCES_SHOWN = 12
};

static void *allocate(size_t size)
{
    return at_test_end(calloc(1, size), free);
}

char *format(const char *pattern, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, pattern);
    int length = vasprintf(&text, pattern, arguments);
    va_end(arguments);
    if (length < 0)
        abort();
    return at_test_end(text, free);
}

char *repeat(char character, size_t count)
{
    return memset(allocate(count + 1), character, count);
}

void lines_add(lines *list, const char *line)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 8;
        /* The spare slot keeps the items NULL-terminated, so they can serve as arguments. */
        const char **grown = allocate((list->capacity + 1) * sizeof *grown);
        for (size_t i = 0; i < list->count; i++)
            grown[i] = list->items[i];
        list->items = grown;
    }
    list->items[list->count++] = line;
}

lines lines_of(const char *const *words)
{
    lines list = {0};
    for (; words && *words; words++)
        lines_add(&list, *words);
    return list;
}

lines split(const char *text, const char *separators)
{
    lines list = {0};
    for (char *rest = format("%s", text); rest;) {
        const char *piece = strsep(&rest, separators);
        if (*piece)
            lines_add(&list, piece);
    }
    return list;
}

char *join(lines list, const char *terminator)
{
    size_t size = 1;
    for (size_t i = 0; i < list.count; i++)
        size += strlen(list.items[i]) + strlen(terminator);
    char *text = allocate(size), *end = text;
    for (size_t i = 0; i < list.count; i++)
        end = stpcpy(stpcpy(end, list.items[i]), terminator);
    return text;
}

static int compare_lines(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void sort_from(lines list, size_t first)
{
    if (list.count > first)
        qsort(list.items + first, list.count - first, sizeof *list.items, compare_lines);
}

bool next_permutation(lines list)
{
    size_t tail = list.count - 1;
    while (tail > 0 && strcmp(list.items[tail - 1], list.items[tail]) >= 0)
        tail--;
    sort_from(list, tail);
    if (tail == 0)
        return false;
    const char *pivot = list.items[tail - 1];
    size_t larger = tail;
    while (strcmp(list.items[larger], pivot) <= 0)
        larger++;
    list.items[tail - 1] = list.items[larger];
    list.items[larger] = pivot;
    return true;
}

static FILE *open_file(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    if (!file)
        fail_with("%s: %s", path, strerror(errno));
    return file;
}

static void put_text(const char *path, const char *mode, const char *text)
{
    FILE *file = open_file(path, mode);
    fputs(text, file);
    if (fclose(file) != 0)
        fail_with("%s: %s", path, strerror(errno));
}

void write_file(const char *path, const char *text)
{
    put_text(path, "we", text);
}

void append_file(const char *path, const char *text)
{
    put_text(path, "ae", text);
}

char *read_file(const char *path, size_t *size_or_null)
{
    FILE *file = open_file(path, "re");
    struct stat status;
    assert_return_code(fstat(fileno(file), &status), errno);
    char *text = allocate((size_t)status.st_size + 1);
    size_t size = fread(text, 1, (size_t)status.st_size, file);
    fclose(file);
    if (size_or_null)
        *size_or_null = size;
    return text;
}

char *strict_json(const char *relaxed)
{
    char *text = allocate(2 * strlen(relaxed) + 1), *end = text;
    bool quoted = false;
    while (*relaxed) {
        size_t word = 0;
        while (!quoted && (isalnum((unsigned char)relaxed[word]) || relaxed[word] == '_'))
            word++;
        if (word > 0) {
            const char *quote = relaxed[word] == ':' ? "\"" : "";
            end = stpcpy(mempcpy(stpcpy(end, quote), relaxed, word), quote);
            relaxed += word;
        } else if (*relaxed == '\'') {
            quoted = !quoted;
            *end++ = '"';
            relaxed++;
        } else {
            *end++ = *relaxed++;
        }
    }
    return text;
}

static void release_json(void *value)
{
    json_decref(value);
}

json_t *keep_json(json_t *value)
{
    return at_test_end(value, release_json);
}

json_t *parse_json(const char *text)
{
    json_error_t error;
    json_t *value = json_loads(text, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    if (!value)
        fail_with("not JSON (%s): %.400s", error.text, text);
    return keep_json(value);
}

char *json_text(const json_t *value)
{
    return at_test_end(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY), free);
}

const char *string_member(const json_t *object, const char *name)
{
    const char *value = json_string_value(json_object_get(object, name));
    if (!value)
        fail_with("no string \"%s\" in %s", name, json_text(object));
    return value;
}

long integer_member(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    if (!json_is_integer(value))
        fail_with("no integer \"%s\" in %s", name, json_text(object));
    return (long)json_integer_value(value);
}

void expect_text(const char *actual, const char *expected)
{
    if (strcmp(actual, expected) != 0)
        fail_with("expected: %.2000s\nfound:    %.2000s", expected, actual);
}

void expect_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_with("expected \"%s\" in:\n%.2000s", part, text);
}

void expect_number(const char *what, long actual, long expected)
{
    if (actual != expected)
        fail_with("%s: expected %ld, found %ld", what, expected, actual);
}

void expect_json(const json_t *actual, const char *relaxed)
{
    const json_t *expected = parse_json(strict_json(relaxed));
    if (!json_equal(actual, expected))
        fail_with("expected: %s\nfound:    %s", json_text(expected),
                  actual ? json_text(actual) : "nothing");
}

void expect_same_lines(const char *what, lines actual, lines expected)
{
    sort_from(actual, 0);
    sort_from(expected, 0);
    lines differences = {0};
    size_t have = 0, want = 0;
    while ((have < actual.count || want < expected.count) &&
           differences.count < MAX_DIFFERENCES_SHOWN) {
        int order = have == actual.count     ? 1
                    : want == expected.count ? -1
                                             : strcmp(actual.items[have], expected.items[want]);
        if (order < 0)
            lines_add(&differences, format("  unexpected %.300s", actual.items[have]));
        if (order > 0)
            lines_add(&differences, format("  missing    %.300s", expected.items[want]));
        have += order <= 0;
        want += order >= 0;
    }
    if (differences.count > 0)
        fail_with("%s:\n%s", what, join(differences, "\n"));
}
