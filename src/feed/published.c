#include "feed/published.h"

#include "base/hash.h"

struct published {
    struct db db;
    bool is_empty;
    struct buffer key;
};

struct published *published_open(void)
{
    struct published *published = memory_new(1, sizeof *published);
    published->is_empty = true;
    db_open(&published->db, "", true);
    published->db.path = "the feed's temporary file, in $TMPDIR";
    db_execute(&published->db, "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768;"
                               "CREATE TABLE last(partition, key, hash,"
                               " PRIMARY KEY(key, partition)) WITHOUT ROWID; BEGIN");
    return published;
}

void published_close(struct published *published)
{
    if (!published)
        return;
    db_close(&published->db);
    buffer_free(&published->key);
    free(published);
}

bool published_ok(const struct published *published, struct error *error)
{
    return !published || db_ok(&published->db, error);
}

void published_note(struct published *published, const struct feed_message *message)
{
    if (!message->value.data) {
        published_take(published, message);
        return;
    }
    published->is_empty = false;
    DB_RUN(&published->db, "REPLACE INTO last VALUES (?, ?, ?)", "ibi", (int64_t)message->partition,
           message->key, (int64_t)(hash_bytes(message->value) | 1));
}

bool published_take(struct published *published, const struct feed_message *message)
{
    struct db *db = &published->db;
    int64_t partition = message->partition;
    int64_t hash =
        published->is_empty
            ? 0
            : db_integer(db, db_query(db, "SELECT hash FROM last WHERE partition = ? AND key = ?",
                                      "ib", partition, message->key));
    if (hash)
        DB_RUN(db, "DELETE FROM last WHERE partition = ? AND key = ?", "ib", partition,
               message->key);
    return hash == (message->value.data ? (int64_t)(hash_bytes(message->value) | 1) : 0);
}

bool published_find_leftover(struct published *published, struct feed_message *tombstone)
{
    sqlite3_stmt *first = db_query(&published->db, "SELECT partition, key FROM last", "");
    if (!db_step(&published->db, first))
        return false;
    published->key.size = 0;
    buffer_add(&published->key, db_column_bytes(first, 1));
    *tombstone =
        (struct feed_message){sqlite3_column_int(first, 0), buffer_slice(&published->key), {0}};
    sqlite3_reset(first);
    return true;
}
