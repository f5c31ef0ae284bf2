#include "store/snapshots.h"

#define SELECT_PART "SELECT stamp, topic, first, mark, commit_number FROM _snapshot "

void snapshots_create(struct db *db)
{
    db_execute(db, "CREATE TABLE IF NOT EXISTS _snapshot(source INTEGER, upstream INTEGER,"
                   " topic TEXT, partition INTEGER, first INTEGER, stamp BLOB, mark INTEGER,"
                   " commit_number INTEGER, PRIMARY KEY(source, upstream, topic, partition));"
                   "CREATE TABLE IF NOT EXISTS _whole_load(source INTEGER, origin INTEGER,"
                   " is_done INTEGER, began INTEGER, PRIMARY KEY(source, origin, is_done))");
}

static struct snapshot_part read_part(sqlite3_stmt *query)
{
    struct snapshot_part part = {
        .first = {.topic = db_column_text(query, 1),
                  .offset = sqlite3_column_int64(query, 2),
                  .mark = (enum snapshot_mark)sqlite3_column_int(query, 3)},
        .commit = sqlite3_column_int64(query, 4),
    };
    struct slice packed = db_column_bytes(query, 0);
    stamp_unpack(&packed, &part.first.stamp);
    return part;
}

static void save_sighting(struct store *store, const struct sighting *seen)
{
    struct db *db = &store->db;
    int64_t source = (int64_t)seen->source;
    int64_t upstream = seen->stamp.upstream;
    int64_t partition = seen->stamp.partition;
    struct snapshot_part part = {*seen, store->commit, false};
    sqlite3_stmt *query =
        db_query(db, SELECT_PART "WHERE (source, upstream, topic, partition) = (?, ?, ?, ?)",
                 "iiti", source, upstream, seen->topic, partition);
    while (db_step(db, query)) {
        struct snapshot_part had = read_part(query);
        bool is_same = stamp_same_position(&had.first.stamp, &seen->stamp);
        bool starts_again =
            is_same && seen->offset != NO_OFFSET && seen->offset <= had.first.offset;
        if ((is_same && !starts_again) || stamp_is_stale(&seen->stamp, &had.first.stamp))
            part = had;
        if (is_same || seen->mark == SNAPSHOT_UNSTEADY)
            part.first.mark = had.first.mark > seen->mark ? had.first.mark : seen->mark;
    }
    struct buffer packed = {0};
    stamp_pack(&packed, &part.first.stamp);
    DB_RUN(db, "REPLACE INTO _snapshot VALUES (?, ?, ?, ?, ?, ?, ?, ?)", "iitiibii", source,
           upstream, seen->topic, partition, part.first.offset, buffer_slice(&packed),
           (int64_t)part.first.mark, part.commit);
    buffer_free(&packed);
}

void snapshots_save(struct store *store, const struct offsets *moved)
{
    LIST_EACH (sighting, moved->sightings)
        save_sighting(store, sighting);
}

void snapshots_note_load(struct db *db, const struct source *source, int64_t origin, int64_t began,
                         bool is_done)
{
    DB_RUN(db, "INSERT OR IGNORE INTO _whole_load VALUES (?, ?, 0, ?)", "iii", (int64_t)source->id,
           origin, began);
    if (is_done)
        DB_RUN(db,
               "REPLACE INTO _whole_load SELECT source, origin, 1, began FROM _whole_load"
               " WHERE (source, origin, is_done) = (?, ?, 0)",
               "ii", (int64_t)source->id, origin);
}

void snapshots_end_load(struct db *db, const struct source *source, int64_t origin)
{
    DB_RUN(db, "DELETE FROM _whole_load WHERE (source, origin, is_done) = (?, ?, 0)", "ii",
           (int64_t)source->id, origin);
}

/* Older connectors mark only the last row of the last table. */
static bool has_ended(struct db *db, const struct stamp *snapshot)
{
    bool ended = false;
    sqlite3_stmt *query =
        db_query(db,
                 SELECT_PART "WHERE (upstream = ?1 AND mark = ?2) OR (mark = ?3 AND"
                             " upstream IN (SELECT id FROM _upstream WHERE server ="
                             " (SELECT server FROM _upstream WHERE id = ?1)))",
                 "iii", (int64_t)snapshot->upstream, (int64_t)SNAPSHOT_LAST_OF_TABLE,
                 (int64_t)SNAPSHOT_LAST);
    while (db_step(db, query)) {
        struct stamp last = read_part(query).first.stamp;
        last.upstream = snapshot->upstream;
        ended |= stamp_same_position(&last, snapshot);
    }
    return ended &&
           !db_integer(db, db_query(db, "SELECT 1 FROM _snapshot WHERE upstream = ? AND mark = ?",
                                    "ii", (int64_t)snapshot->upstream, (int64_t)SNAPSHOT_UNSTEADY));
}

struct snapshot_parts snapshots_find(struct db *db, const struct source *source,
                                     struct arena *arena)
{
    struct snapshot_parts seen = {0};
    struct snapshot_parts latest = {0};
    sqlite3_stmt *query = db_query(db, SELECT_PART "WHERE source = ?", "i", (int64_t)source->id);
    while (db_step(db, query)) {
        struct snapshot_part *part = LIST_ADD(seen.all, read_part(query));
        part->first.topic = arena_copy(arena, slice_of(part->first.topic)).data;
    }
    LIST_EACH (part, seen.all) {
        bool is_latest = true;
        LIST_EACH (other, seen.all)
            is_latest &= other->first.stamp.upstream != part->first.stamp.upstream ||
                         !stamp_is_older(&part->first.stamp, &other->first.stamp);
        if (is_latest)
            LIST_ADD(latest.all, *part)->has_ended = has_ended(db, &part->first.stamp);
    }
    free(seen.all.items);
    return latest;
}

int64_t snapshots_find_load(struct db *db, const struct source *source)
{
    return db_integer(
               db,
               db_query(db, "SELECT max(began) + 1 FROM _whole_load WHERE source = ? AND is_done",
                        "i", (int64_t)source->id)) -
           1;
}
