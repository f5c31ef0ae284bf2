#include "input/printed.h"

#include "base/buffer.h"
#include "base/number.h"
#include "input/nesting.h"

#include <ctype.h>

static const char separator_characters[] = ":|;=#~^>-, ";

bool printed_is_null(struct slice text)
{
    return text.size == 0 || slice_is(text, "null") || slice_is(text, "NULL");
}

static bool is_among(char character, const char *set)
{
    return character && strchr(set, character);
}

static struct slice take_run(struct slice *rest, const char *set)
{
    size_t size = 0;
    while (size < rest->size && is_among(rest->data[size], set))
        size++;
    return take_bytes(rest, size);
}

static bool take_prefix(struct slice *rest, struct slice prefix)
{
    bool found = slice_starts_with(*rest, prefix);
    take_bytes(rest, found ? prefix.size : 0);
    return found;
}

/* Takes the text up to a separator that is not inside JSON, and the separator. None if none is. */
static struct slice take_field(struct slice *rest, struct slice separator)
{
    if (!rest->data)
        return *rest;
    size_t size = 0;
    if (slice_is(separator, "\t")) { /* JSON on one line has none */
        const char *tab = memchr(rest->data, '\t', rest->size);
        size = tab ? (size_t)(tab - rest->data) : rest->size;
    } else {
        for (struct nesting nesting = {0}; size < rest->size; size++) {
            if (nesting_is_outside(&nesting) &&
                slice_starts_with(slice_from(*rest, size), separator))
                break;
            nesting_step(&nesting, rest->data[size]);
        }
    }
    if (size == rest->size)
        return (struct slice){0};
    struct slice field = take_bytes(rest, size);
    take_bytes(rest, separator.size);
    return field;
}

/* Returns the separator that follows the labelled fields: none if there are no such fields. */
static struct slice take_labelled_fields(struct printed *printed, struct slice *rest)
{
    int64_t unused;
    const struct {
        const char *label;
        int64_t *number;
    } fields[] = {
        {"CreateTime:", &printed->time_ms},
        {"LogAppendTime:", &printed->time_ms},
        {"NO_TIMESTAMP", &unused},
        {"Partition:", &printed->partition},
        {"Offset:", &printed->offset},
        {"Delivery:", &unused},
        {"Epoch:", &unused},
    };
    struct slice separator = {0};
    for (size_t index = 0; index < COUNT_OF(fields); index++) {
        if (!take_prefix(rest, slice_of(fields[index].label)))
            continue;
        if (!take_prefix(rest, slice_of("NOT_PRESENT")))
            number_parse_integer(take_run(rest, "0123456789"), fields[index].number);
        if (separator.size)
            take_prefix(rest, separator);
        else
            separator = take_prefix(rest, slice_of("\t")) ? slice_of("\t")
                                                          : take_run(rest, separator_characters);
    }
    return separator;
}

/* "name:value,name:value" */
static void read_headers(struct printed *printed, struct slice text)
{
    for (struct slice name; (name = take_field(&text, slice_of(":"))).data;) {
        struct slice value = take_field(&text, slice_of(","));
        value = value.data ? value : take_bytes(&text, text.size);
        LIST_ADD(printed->headers,
                 (struct header){name, printed_is_null(value) ? (struct slice){0} : value});
    }
}

static void read_separated(struct printed *printed, struct slice rest, struct slice separator)
{
    struct slice first = take_field(&rest, separator);
    bool is_json = first.size && is_among(*first.data, "{[");
    struct slice second = is_json ? (struct slice){0} : take_field(&rest, separator);
    bool has_headers =
        second.data || slice_is(first, "NO_HEADERS") || slice_starts_with(first, slice_of("__"));
    if (has_headers)
        read_headers(printed, first);
    printed->key = has_headers ? second : first;
    printed->value = rest;
}

/* With no tab and no label, the separator is the punctuation that follows the key. */
static bool read_key_and_value(struct printed *printed, struct slice rest)
{
    size_t size = 0;
    if (is_among(*rest.data, "{[\"")) {
        struct nesting nesting = {0};
        do
            nesting_step(&nesting, rest.data[size++]);
        while (size < rest.size && !nesting_is_outside(&nesting));
    } else {
        while (size < rest.size &&
               (isalnum((unsigned char)rest.data[size]) || is_among(rest.data[size], "-_.@")))
            size++;
    }
    printed->key = take_bytes(&rest, size);
    struct slice weak = take_run(&rest, ", ");
    struct slice separator = take_run(&rest, separator_characters);
    printed->value = rest;
    printed->is_doubtful = separator.size == 0;
    return weak.size + separator.size > 0 && (printed_is_null(rest) || *rest.data == '{');
}

bool printed_read(struct printed *printed, struct slice line)
{
    printed->time_ms = printed->partition = printed->offset = -1;
    printed->headers.count = 0;
    printed->is_doubtful = false;
    struct slice separator = take_labelled_fields(printed, &line);
    if (!separator.size && memchr(line.data, '\t', line.size))
        separator = slice_of("\t");
    if (separator.size)
        read_separated(printed, line, separator);
    else if (line.size == 0 || !read_key_and_value(printed, line))
        return false;
    if (printed_is_null(printed->key))
        printed->key = (struct slice){0};
    return true;
}
