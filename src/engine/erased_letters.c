#include "engine/erased_letters.h"

#include "base/key.h"
#include "base/result.h"
#include "decode/convert.h"
#include "staging/match.h"

#include <ctype.h>

/* A before-image, an after-image and the message key may each have a column. */
enum {
    MOST_OCCURRENCES = 64
};

struct search {
    struct erasures *erasures;
    const struct staging *staging;
    struct converter converter;
    struct json_parser *parser;
    struct buffer text, key;
};

static struct slice skip_spaces(struct slice text)
{
    while (text.size && isspace((unsigned char)*text.data))
        take_byte(&text);
    return text;
}

/* What follows the first `"name"` in the text; none if there is none. */
static struct slice after_quoted(struct slice text, const char *name)
{
    struct slice wanted = slice_of(name);
    for (const char *quote; text.size && (quote = memchr(text.data, '"', text.size));) {
        text = slice_from(text, (size_t)(quote - text.data) + 1);
        if (text.size > wanted.size && text.data[wanted.size] == '"' &&
            slice_equal_folded((struct slice){text.data, wanted.size}, wanted))
            return slice_from(text, wanted.size + 1);
    }
    return (struct slice){0};
}

/* A string or number. One that the text ends in may have been cut short, and is none. */
static struct slice scalar_at(struct slice text)
{
    bool is_string = text.size && *text.data == '"';
    for (size_t size = is_string; size < text.size; size += 1 + (text.data[size] == '\\'))
        if (is_string ? text.data[size] == '"' : !!strchr(",}] \t\r\n", text.data[size]))
            return (struct slice){text.data, size + is_string};
    return (struct slice){0};
}

/* The column's next value, consuming the text up to it; absent if there is none. */
static struct value take_value(struct search *search, const struct column *column,
                               struct slice *text)
{
    while ((*text = after_quoted(*text, column->name)).data) {
        struct slice rest = skip_spaces(*text);
        if (take_byte(&rest) != ':')
            continue;
        struct slice scalar = scalar_at(skip_spaces(rest));
        const char *problem;
        const struct json *json = scalar.size ? json_parse(search->parser, scalar, &problem) : NULL;
        struct value value;
        if (json && !convert_routed_value(&search->converter, json, &column->type, &value))
            return value_keep(value, &search->converter.arena);
    }
    return (struct value){0};
}

static bool is_erased_row(struct search *search, const struct source *source,
                          const struct value *row)
{
    struct erasures *erasures = search->erasures;
    struct wide_hash mark;
    LIST_EACH (table, source->tables)
        if (erasures_row_mark(erasures, *table, row, &mark) && erasures_find(erasures, mark))
            return true;
    search->key.size = 0;
    return key_add_columns(&search->key, row, source->key.at, source->key.count) &&
           erasures_find(erasures, erasures_key_mark(erasures, source, buffer_slice(&search->key)));
}

/* Takes the first occurrence of each column as one row, the second as another, and so on. */
static bool has_erased_row(struct search *search, const struct source *source)
{
    struct arena *arena = &search->converter.arena;
    struct value *row = arena_new(arena, source->routed_count * sizeof *row);
    struct slice *rests = arena_new(arena, source->routed_count * sizeof *rests);
    bool found = true;
    for (int occurrence = 0; found && occurrence < MOST_OCCURRENCES; occurrence++) {
        found = false;
        for (size_t column = 0; column < source->routed_count; column++) {
            rests[column] = occurrence ? rests[column] : buffer_slice(&search->text);
            struct value value = take_value(search, &source->columns.items[column], &rests[column]);
            found |= value.kind != VALUE_ABSENT;
            row[column] = value.kind == VALUE_ABSENT ? row[column] : value;
        }
        if (found && is_erased_row(search, source, row))
            return true;
    }
    return false;
}

static bool is_erased_letter(struct search *search, const char *topic, struct slice key,
                             struct slice value)
{
    static const struct column table_member = {.name = "table", .type.kind = TYPE_TEXT};
    arena_reset(&search->converter.arena);
    search->parser = search->parser ? search->parser : json_parser_new();
    search->text.size = 0;
    buffer_add(&search->text, key);
    buffer_add(&search->text, value);
    /* The last, as a column could have that name too. */
    const char *table = NULL;
    struct slice rest = buffer_slice(&search->text);
    for (struct value name; (name = take_value(search, &table_member, &rest)).kind != VALUE_ABSENT;)
        table = name.kind == VALUE_TEXT
                    ? arena_copy(&search->converter.arena, value_bytes(&name)).data
                    : table;
    LIST_EACH (source, search->staging->sources) {
        bool may_be_for =
            table ? match_last_part(*source, table) : topic && match_topic(*source, topic);
        if (may_be_for && has_erased_row(search, *source))
            return true;
    }
    return false;
}

static void search_free(struct search *search)
{
    converter_free(&search->converter);
    json_parser_free(search->parser);
    buffer_free(&search->text);
    buffer_free(&search->key);
}

void erased_letters_screen(struct erasures *erasures, const struct staging *staging,
                           struct batch *batch)
{
    struct search search = {.erasures = erasures, .staging = staging};
    LIST_EACH (letter, batch->dead_letters)
        letter->is_erased = erasures_exist(erasures) &&
                            is_erased_letter(&search, letter->topic, letter->key, letter->value);
    search_free(&search);
}

int64_t erased_letters_delete(struct erasures *erasures, struct store *store)
{
    struct db *db = &store->db;
    struct search search = {.erasures = erasures, .staging = store->staging};
    int64_t deleted = 0;
    sqlite3_stmt *letter = db_query(db, "SELECT id, topic, key, value FROM _dead_letter", "");
    while (db_step(db, letter)) {
        if (!is_erased_letter(&search, (const char *)sqlite3_column_text(letter, 1),
                              db_column_bytes(letter, 2), db_column_bytes(letter, 3)))
            continue;
        DB_RUN(db, "DELETE FROM _dead_letter WHERE id = ?", "i",
               (int64_t)sqlite3_column_int64(letter, 0));
        deleted++;
    }
    counts_add(&store->counts, COUNT_DEAD_LETTERS, 0, -deleted);
    search_free(&search);
    return deleted;
}
