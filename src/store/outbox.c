#include "store/outbox.h"

#include "base/hash.h"
#include "base/key.h"

enum {
    MAX_PENDING_BYTES = 8 * MIB,
    PIECE_BYTES = 256 * KIB,
};

static void write_marks(struct outbox *outbox, struct db *db)
{
    struct sorter *marks = &outbox->marks;
    struct buffer piece = {0};
    sorter_sort(marks, 0);
    for (size_t index = 0; index < marks->entries.count;) {
        struct slice mark = sorter_key(marks, index);
        index = sorter_skip(marks, index, mark);
        buffer_add_sized(&piece, mark);
        if (piece.size < PIECE_BYTES && index < marks->entries.count)
            continue;
        DB_RUN(db, "INSERT INTO _outbox(marks) VALUES (?)", "b", buffer_slice(&piece));
        outbox->last_id = sqlite3_last_insert_rowid(db->handle);
        outbox->bytes += (int64_t)piece.size;
        piece.size = 0;
    }
    buffer_free(&piece);
    sorter_free(marks);
}

void outbox_add(struct outbox *outbox, struct db *db, size_t signal, struct slice key,
                struct slice iid)
{
    struct value first = value_of_integer((int64_t)signal);
    outbox->mark.size = 0;
    key_add(&outbox->mark, &first);
    buffer_add(&outbox->mark, key);
    buffer_add(&outbox->mark, iid);
    sorter_add(&outbox->marks, buffer_slice(&outbox->mark), (struct slice){0});
    if (sorter_bytes(&outbox->marks) > MAX_PENDING_BYTES)
        write_marks(outbox, db);
}

void outbox_add_synced(struct outbox *outbox, struct db *db, const struct lu *lu, struct slice iid)
{
    if (outbox_wants(outbox, FEED_DOCUMENTS))
        outbox_add(outbox, db, table_signal(lu->root), (struct slice){0}, iid);
    if (outbox_wants(outbox, FEED_ROWS))
        LIST_EACH (local, lu->locals)
            outbox_add(outbox, db, (*local)->signal, (struct slice){0}, iid);
}

void outbox_finish(struct outbox *outbox, struct db *db)
{
    if (outbox->marks.entries.count)
        write_marks(outbox, db);
    if (!outbox->recording && !outbox->interrupted) {
        outbox_abandon(db);
        outbox->last_id = outbox->bytes = 0;
    }
    outbox->interrupted = !outbox->recording;
}

void outbox_free(struct outbox *outbox)
{
    sorter_free(&outbox->marks);
    buffer_free(&outbox->mark);
}

bool outbox_read(struct db *db, int64_t *id, struct buffer *marks)
{
    sqlite3_stmt *piece =
        db_query(db, "SELECT id, marks FROM _outbox WHERE id > ? ORDER BY id", "i", *id);
    bool found = db_step(db, piece);
    if (found) {
        *id = sqlite3_column_int64(piece, 0);
        buffer_add(marks, db_column_bytes(piece, 1));
    }
    sqlite3_reset(piece);
    return found;
}

static int64_t bytes_up_to(struct db *db, int64_t id)
{
    return db_integer(
        db, db_query(db, "SELECT sum(length(marks)) FROM _outbox WHERE id <= ?", "i", id));
}

void outbox_trim(struct outbox *outbox, struct db *db, int64_t id)
{
    outbox->bytes -= bytes_up_to(db, id);
    DB_RUN(db, "DELETE FROM _outbox WHERE id <= ?", "i", id);
}

struct feed_state outbox_resume(struct outbox *outbox, struct db *db, const struct staging *staging,
                                enum feed_form form)
{
    int64_t meaning = (int64_t)hash_chain(hash_bytes(staging->text), form);
    struct error ignored = {0}; /* it sticks to the connection */
    DB_RUN(db, "BEGIN IMMEDIATE", "");
    DB_RUN(db, "UPDATE _feed SET meaning = ?1 WHERE meaning != ?1", "i", meaning);
    if (sqlite3_changes(db->handle))
        outbox_abandon(db);
    db_commit(db, &ignored);
    outbox->form = form;
    outbox->last_id = db_integer(db, db_query(db, "SELECT max(id) FROM _outbox", ""));
    outbox->bytes = bytes_up_to(db, outbox->last_id);
    return (struct feed_state){db_integer(db, db_query(db, "SELECT complete FROM _feed", "")),
                               db_integer(db, db_query(db, "SELECT epoch FROM _feed", ""))};
}

void outbox_save_state(struct db *db, struct feed_state state)
{
    DB_RUN(db, "UPDATE _feed SET complete = ?, epoch = ?", "ii", state.complete, state.epoch);
}

void outbox_abandon(struct db *db)
{
    DB_RUN(db, "UPDATE _feed SET complete = 0 WHERE complete != 0", "");
    DB_RUN(db, "DELETE FROM _outbox WHERE true", "");
}
