#include "store/erasures.h"

#include "base/iid.h"
#include "base/key.h"
#include "store/scrub.h"

#include <ctype.h>

struct entry {
    struct wide_hash mark;
    int64_t erasure;
};

static struct slice bytes_of(const struct wide_hash *mark)
{
    return (struct slice){(const char *)mark, sizeof *mark};
}

static void remember(struct erasures *erasures, struct slice mark, int64_t erasure)
{
    struct entry *entry = map_get(&erasures->by_mark, mark);
    if (!entry) {
        entry = arena_new(&erasures->arena, sizeof *entry);
        memcpy(&entry->mark, mark.data, sizeof entry->mark);
        map_put(&erasures->by_mark, bytes_of(&entry->mark), entry);
    }
    entry->erasure = erasure;
}

void erasures_load(struct erasures *erasures)
{
    map_free(&erasures->by_mark);
    arena_reset(&erasures->arena);
    sqlite3_stmt *query =
        db_query(erasures->db, "SELECT mark, erasure FROM _erased WHERE length(mark) = 16", "");
    while (db_step(erasures->db, query))
        remember(erasures, db_column_bytes(query, 0), sqlite3_column_int64(query, 1));
    /* A message that is dropped late in a commit may have been written early in it. */
    if (erasures_exist(erasures))
        db_execute(erasures->db, "PRAGMA secure_delete = FAST");
}

void erasures_free(struct erasures *erasures)
{
    map_free(&erasures->by_mark);
    arena_free(&erasures->arena);
    buffer_free(&erasures->text);
}

static struct buffer *start_mark(struct erasures *erasures, const char *lu, const char *name)
{
    struct buffer *text = &erasures->text;
    text->size = 0;
    buffer_add_string(text, lu);
    buffer_add_string(text, name);
    for (size_t index = 0; index < text->size; index++)
        text->data[index] = (char)tolower((unsigned char)text->data[index]);
    return text;
}

static struct buffer *start_link_mark(struct erasures *erasures, const struct table *table)
{
    return start_mark(erasures, table->lu->name, table->parent ? table->name : "");
}

struct wide_hash erasures_link_mark(struct erasures *erasures, const struct table *table,
                                    struct slice value)
{
    buffer_add(start_link_mark(erasures, table), value);
    return hash_wide(buffer_slice(&erasures->text));
}

struct wide_hash erasures_key_mark(struct erasures *erasures, const struct source *source,
                                   struct slice key)
{
    buffer_add(start_mark(erasures, "", source->pattern), key);
    return hash_wide(buffer_slice(&erasures->text));
}

bool erasures_row_mark(struct erasures *erasures, const struct table *table,
                       const struct value *row, struct wide_hash *mark)
{
    struct buffer *text = start_link_mark(erasures, table);
    size_t start = text->size;
    if (!key_add_columns(text, row, table->link.at, table->link.count))
        return false;
    if (!table->parent) {
        struct value parts[MAX_KEY_COLUMNS];
        for (size_t index = 0; index < table->link.count; index++)
            parts[index] = row[table->link.at[index]];
        text->size = start;
        iid_write(text, parts, table->link.count);
    }
    *mark = hash_wide(buffer_slice(text));
    return true;
}

int64_t erasures_find(const struct erasures *erasures, struct wide_hash mark)
{
    const struct entry *entry = map_get(&erasures->by_mark, bytes_of(&mark));
    return entry ? entry->erasure : NO_ERASURE;
}

bool erasures_set(struct erasures *erasures, struct wide_hash mark, int64_t erasure)
{
    if ((erasures_find(erasures, mark) == NO_ERASURE) == (erasure == NO_ERASURE))
        return false;
    remember(erasures, bytes_of(&mark), erasure);
    if (erasure == NO_ERASURE)
        DB_RUN(erasures->db, "DELETE FROM _erased WHERE mark = ?", "b", bytes_of(&mark));
    else
        DB_RUN(erasures->db, "INSERT INTO _erased VALUES (?, ?)", "bi", bytes_of(&mark), erasure);
    return true;
}

int64_t erasures_begin(struct erasures *erasures, const struct lu *lu, struct wide_hash iid,
                       int64_t now_ms)
{
    int64_t erasure = erasures_find(erasures, iid);
    if (erasure == NO_ERASURE) {
        DB_RUN(erasures->db, "INSERT INTO _erasure(lu, at_ms) VALUES (?, ?)", "ti", lu->name,
               now_ms);
        erasures_set(erasures, iid, erasure = sqlite3_last_insert_rowid(erasures->db->handle));
    }
    scrub_request(erasures->db);
    db_execute(erasures->db, "PRAGMA secure_delete = FAST");
    return erasure;
}

void erasures_lift(struct erasures *erasures, int64_t erasure)
{
    DB_RUN(erasures->db, "DELETE FROM _erased WHERE erasure = ?", "i", erasure);
    DB_RUN(erasures->db, "DELETE FROM _erasure WHERE id = ?", "i", erasure);
    erasures_load(erasures);
}
