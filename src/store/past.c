#include "store/past.h"

#include "base/key.h"

#define SELECT_PAST "SELECT id, kind, source, key, row, replaced, ending FROM _past "

static void pack_moment(struct buffer *out, const struct moment *moment)
{
    stamp_pack(out, &moment->stamp);
    buffer_add_signed(out, moment->commit);
}

static struct slice pack_ending(struct buffer *out, const struct past *past)
{
    pack_moment(out, &past->ending);
    return past->ended ? buffer_slice(out) : (struct slice){0};
}

static struct moment unpack_moment(struct slice packed)
{
    struct moment moment;
    stamp_unpack(&packed, &moment.stamp);
    moment.commit = take_signed(&packed);
    return moment;
}

static void add_link(struct store *store, const struct past *past, const struct table *child,
                     bool is_parent)
{
    const struct columns *columns = is_parent ? &child->route->columns : &child->link;
    struct buffer value = {0};
    if (key_add_columns(&value, past->row.values, columns->at, columns->count))
        DB_RUN(&store->db, "INSERT INTO _past_link VALUES (?, ?, ?, ?)", "iibi", (int64_t)child->id,
               (int64_t)is_parent, buffer_slice(&value), past->id);
    buffer_free(&value);
}

static void add_links(struct store *store, const struct past *past)
{
    LIST_EACH (child, past->source->follows)
        if (past->kind != PAST_DELETED)
            add_link(store, past, *child, false);
    LIST_EACH (child, past->source->leads)
        add_link(store, past, *child, true);
}

void past_add(struct store *store, struct past *past)
{
    struct buffer row = {0};
    struct buffer replaced = {0};
    struct buffer ending = {0};
    row_pack(&row, &past->row, 0, store_width(store, past->source));
    pack_moment(&replaced, &past->replaced);
    DB_RUN(&store->db, "INSERT INTO _past VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", "iibbbib",
           (int64_t)past->kind, (int64_t)past->source->id, past->key, buffer_slice(&replaced),
           pack_ending(&ending, past), store->now_ms, buffer_slice(&row));
    past->id = sqlite3_last_insert_rowid(store->db.handle);
    buffer_free(&row);
    buffer_free(&replaced);
    buffer_free(&ending);
    add_links(store, past);
}

void past_set_ending(struct store *store, const struct past *past)
{
    struct buffer ending = {0};
    DB_RUN(&store->db, "UPDATE _past SET ending = ? WHERE id = ?", "bi", pack_ending(&ending, past),
           past->id);
    buffer_free(&ending);
}

void past_drop(struct store *store, int64_t id)
{
    DB_RUN(&store->db, "DELETE FROM _past WHERE id = ?", "i", id);
}

void past_drop_key(struct store *store, const struct source *source, struct slice key)
{
    DB_RUN(&store->db, "DELETE FROM _past WHERE source = ? AND key = ?", "ib", (int64_t)source->id,
           key);
}

void past_forget(struct db *db, int64_t before_ms, int64_t most)
{
    DB_RUN(db, "DELETE FROM _past WHERE id IN (SELECT id FROM _past WHERE at_ms < ? LIMIT ?)", "ii",
           before_ms, most);
    DB_RUN(db,
           "DELETE FROM _position WHERE rowid IN"
           " (SELECT rowid FROM _position WHERE at_ms < ? LIMIT ?)",
           "ii", before_ms, most);
}

static void read_all(struct store *store, sqlite3_stmt *query, struct pasts *found,
                     struct arena *arena)
{
    found->all.count = 0;
    while (db_step(&store->db, query)) {
        struct past past = {
            .id = sqlite3_column_int64(query, 0),
            .kind = (enum past_kind)sqlite3_column_int(query, 1),
            .source =
                store->staging->sources
                    .items[(size_t)sqlite3_column_int64(query, 2) % store->staging->sources.count],
            .key = arena_copy(arena, db_column_bytes(query, 3)),
            .replaced = unpack_moment(db_column_bytes(query, 5)),
            .ended = db_column_bytes(query, 6).size > 0,
            .ending = unpack_moment(db_column_bytes(query, 6)),
        };
        size_t width = store_width(store, past.source);
        past.row.values = arena_new(arena, width * sizeof *past.row.values);
        row_unpack(arena_copy(arena, db_column_bytes(query, 4)), &past.row, 0, width);
        LIST_ADD(found->all, past);
    }
}

void past_link_anew(struct store *store)
{
    struct pasts found = {0};
    struct arena arena = {0};
    DB_RUN(&store->db, "DELETE FROM _past_link", "");
    for (int64_t last = 0; last == 0 || found.all.count; arena_reset(&arena)) {
        read_all(store,
                 db_query(&store->db, SELECT_PAST "WHERE id > ? ORDER BY id LIMIT 1000", "i", last),
                 &found, &arena);
        LIST_EACH (past, found.all)
            add_links(store, past);
        last = found.all.count ? found.all.items[found.all.count - 1].id : -1;
    }
    free(found.all.items);
    arena_free(&arena);
}

void past_find_by_key(struct store *store, const struct source *source, struct slice key,
                      enum past_kind kind, struct pasts *found, struct arena *arena)
{
    read_all(store,
             db_query(&store->db, SELECT_PAST "WHERE source = ? AND key = ? AND kind = ?", "ibi",
                      (int64_t)source->id, key, (int64_t)kind),
             found, arena);
}

void past_find_cascaded(struct store *store, const struct source *source, struct pasts *found,
                        struct arena *arena)
{
    read_all(store,
             db_query(&store->db,
                      SELECT_PAST "WHERE source = ? AND kind != ? AND ending IS NOT NULL", "ii",
                      (int64_t)source->id, (int64_t)PAST_DELETED),
             found, arena);
}

void past_find_parents(struct store *store, const struct table *child, struct slice value,
                       struct pasts *found, struct arena *arena)
{
    read_all(store,
             db_query(&store->db,
                      SELECT_PAST "JOIN _past_link ON past = id WHERE child = ? AND is_parent = 1"
                                  " AND value = ? AND ending IS NOT NULL",
                      "ib", (int64_t)child->id, value),
             found, arena);
}

void past_find_children(struct store *store, const struct table *child, struct slice value,
                        struct pasts *found, struct arena *arena)
{
    read_all(
        store,
        db_query(&store->db,
                 SELECT_PAST
                 "JOIN _past_link ON past = id WHERE child = ? AND is_parent = 0 AND value = ?",
                 "ib", (int64_t)child->id, value),
        found, arena);
}

bool past_meet(struct store *store, const struct source *source, const struct stamp *stamp,
               int64_t past, struct pasts *found, struct arena *arena)
{
    struct db *db = &store->db;
    struct stamp place = {.upstream = stamp->upstream,
                          .has_position = true,
                          .has_time = true,
                          .time_ms = stamp->time_ms};
    memcpy(place.position, stamp->position, sizeof place.position);
    struct buffer packed = {0};
    buffer_add_varint(&packed, source->id);
    stamp_pack(&packed, &place);
    struct slice name = buffer_slice(&packed);
    found->all.count = 0;
    DB_RUN(db, "INSERT OR IGNORE INTO _position VALUES (?, ?, ?)", "bii", name, past,
           store->now_ms);
    bool met = false;
    if (sqlite3_changes(db->handle) == 0) {
        int64_t other =
            db_integer(db, db_query(db, "SELECT past FROM _position WHERE name = ?", "b", name));
        met = !other != !past;
        if (other && !past) {
            read_all(store, db_query(db, SELECT_PAST "WHERE id = ?", "i", other), found, arena);
            DB_RUN(db, "UPDATE _position SET past = 0 WHERE name = ?", "b", name);
        }
    }
    buffer_free(&packed);
    return met;
}
