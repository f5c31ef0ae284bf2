#include "query/dead_letters.h"

#include "base/json.h"
#include "base/json_write.h"
#include "base/log.h"
#include "query/moment.h"

/* A file's name need not be UTF-8, and a long reason may have been cut inside a character. */
static void write_text(struct buffer *out, const char *name, const char *text)
{
    json_write_name(out, slice_of(name));
    size_t start = out->size;
    if (text)
        json_write_string(out, slice_of(text));
    else
        buffer_add_text(out, "null");
    log_make_printable((char *)buffer_text(out) + start);
}

void dead_letters_write_reason(struct buffer *out, const struct tally *reason)
{
    buffer_add_byte(out, '{');
    write_text(out, "reason", reason->what);
    json_write_integer_member(out, "letters", reason->messages);
    buffer_add_byte(out, '}');
}

static void write_unless_negative(struct buffer *out, const char *name, int64_t number)
{
    if (number < 0)
        write_text(out, name, NULL);
    else
        json_write_integer_member(out, name, number);
}

void dead_letters_write_members(struct buffer *out, const struct kept_letter *kept)
{
    const struct dead_letter *letter = &kept->letter;
    json_write_integer_member(out, "id", kept->id);
    write_text(out, "origin", letter->origin);
    write_text(out, "reason", letter->reason);
    write_text(out, "topic", letter->topic);
    write_unless_negative(out, "partition", letter->partition);
    write_unless_negative(out, "offset", letter->partition < 0 ? -1 : letter->offset);
    moment_write_member(out, "at", kept->at_ms);
}

bool dead_letters_list(struct store *store, const struct letter_filter *filter, int64_t limit,
                       struct buffer *out, struct error *error)
{
    struct letter_walk walk = {.db = &store->db, .filter = *filter};
    store_begin_read(store);
    buffer_add_byte(out, '{');
    json_write_integer_member(out, "total", counts_get(&store->db, COUNT_DEAD_LETTERS, 0));
    buffer_add_text(out, ",\"letters\":[");
    for (int64_t count = 0; count < limit && count < MAX_LETTERS_LISTED && letter_walk_next(&walk);
         count++) {
        json_write_comma(out);
        buffer_add_byte(out, '{');
        dead_letters_write_members(out, &walk.at);
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
    int64_t next = walk.filter.after;
    if (walk.query)
        letter_walk_next(&walk); /* only to learn whether that was the last */
    write_unless_negative(out, "next", walk.ended ? -1 : next);
    buffer_add_byte(out, '}');
    letter_walk_pause(&walk);
    return db_commit(&store->db, error);
}

static void write_bytes(struct buffer *out, const char *name, struct slice bytes, size_t most)
{
    if (!bytes.data) {
        write_text(out, name, NULL);
        return;
    }
    bool is_text = json_is_utf8(bytes);
    struct slice shown = {bytes.data, bytes.size < most ? bytes.size : most};
    while (is_text && shown.size < bytes.size && (bytes.data[shown.size] & 0xc0) == 0x80)
        shown.size--;
    struct value value = value_of_bytes(is_text ? VALUE_TEXT : VALUE_BLOB, shown);
    json_write_name(out, slice_of(name));
    buffer_format(out, "{\"size\":%zu,\"%s\":", bytes.size, is_text ? "text" : "base64");
    json_write_value(out, &value);
    buffer_add_text(out, shown.size < bytes.size ? ",\"cut\":true}" : "}");
}

bool dead_letters_show(struct store *store, int64_t id, size_t most_bytes, struct buffer *out,
                       struct error *error)
{
    struct letter_walk walk = {.db = &store->db};
    store_begin_read(store);
    if (letter_walk_find(&walk, id, error)) {
        buffer_add_byte(out, '{');
        dead_letters_write_members(out, &walk.at);
        write_bytes(out, "headers", walk.at.letter.headers, most_bytes);
        write_bytes(out, "key", walk.at.letter.key, most_bytes);
        write_bytes(out, "value", walk.at.letter.value, most_bytes);
        buffer_add_byte(out, '}');
    }
    letter_walk_pause(&walk);
    return db_commit(&store->db, error) && error->status == STATUS_OK;
}
