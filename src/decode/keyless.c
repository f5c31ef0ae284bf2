/* Rows of a table with key="*", which are known by a digest of all their values. */
#include "base/hash.h"
#include "base/key.h"
#include "base/number.h"
#include "decode/decoding.h"

#include <ctype.h>

/* A sum, so that neither the order of columns nor one that is NULL makes a difference. */
static struct wide_hash digest_of(struct decoder *decoder, const struct source *source,
                                  const struct change *change)
{
    const char *const *names = decoder->addresses.catalog->sources[source->id].columns.items;
    struct buffer *field = &decoder->other_key;
    struct wide_hash sum = {0};
    for (size_t column = KEYLESS_COLUMNS; column < change->width; column++) {
        struct value value = change->values[column];
        if (value_is_null(&value))
            continue;
        field->size = 0;
        for (const char *letter = names[column]; *letter; letter++)
            buffer_add_byte(field, (unsigned)tolower((unsigned char)*letter));
        buffer_add_byte(field, 0);
        if (value.kind == VALUE_REAL)
            number_make_canonical(&value, &decoder->converter.arena);
        value_write_text(field, &value);
        struct wide_hash hash = hash_wide(buffer_slice(field));
        sum.words[0] += hash.words[0];
        sum.words[1] += hash.words[1];
    }
    return sum;
}

const char *keyless_make_key(struct decoder *decoder, const struct source *source,
                             struct change *change)
{
    for (size_t column = KEYLESS_COLUMNS; column < change->width; column++)
        if (change->values[column].kind == VALUE_UNKNOWN)
            return KEYLESS_NEEDS_WHOLE_ROWS;
    struct wide_hash digest = digest_of(decoder, source, change);
    struct slice bytes = {(const char *)digest.words, sizeof digest.words};
    change->values[0] = value_of_bytes(VALUE_BLOB, arena_copy(&decoder->converter.arena, bytes));
    change->values[1] = value_of_integer(0); /* the finder chooses the copy */
    decoder->key.size = 0;
    key_add_columns(&decoder->key, change->values, source->key.at, source->key.count);
    return NULL;
}

bool keyless_has_whole_before(const struct event *event)
{
    if (!event->before || event->kind == EVENT_DELETE)
        return event->before != NULL;
    if (!event->after)
        return false;
    size_t missing = 0;
    JSON_EACH (member, event->after)
        missing++;
    JSON_EACH (member, event->before)
        missing--;
    return missing == 0;
}
