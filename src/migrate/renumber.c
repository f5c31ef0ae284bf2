/* The ids of sources, tables and LUs that are held in rows. */
#include "migrate/migration.h"
#include "store/past.h"

/* A table's integer column of one of these names is renumbered, whichever feature made the table.
 * Its rows go when what they name does. */
static const char by_column_name[] =
    "SELECT s.name, c.name FROM sqlite_schema s, pragma_table_info(s.name) c"
    " WHERE s.type = 'table' AND s.name GLOB '_*' AND s.name NOT IN ('_upstream', '_column')"
    " AND c.type = 'INTEGER' AND c.name IN ('source', 'lu', 'table_id')";

struct place {
    const char *table, *column;
    const char *holds; /* one of those names */
};

/* Trees, whose columns have no such names. */
static const struct place in_trees[] = {
    {"_due", "c0", "lu"},   {"_fired", "c0", "lu"},       {"_sync", "c0", "lu"},
    {"_ended", "c0", "lu"}, {"_marks", "c0", "table_id"}, {"_trace", "c0", "table_id"},
};

/* By way of negative numbers, so that no two ids ever meet. */
static void renumber(struct migration *migration, struct place place)
{
    const struct staging *old = migration->old;
    bool of_source = strcmp(place.holds, "source") == 0;
    bool of_lu = strcmp(place.holds, "lu") == 0;
    const size_t *ids = of_source ? migration->new_source
                        : of_lu   ? migration->new_lu
                                  : migration->new_table;
    size_t count = of_source ? old->sources.count : of_lu ? old->lus.count : old->tables.count;
    for (size_t id = 0; id < count; id++) {
        if (ids[id] == NONE)
            migration_execute(migration, "DELETE FROM \"%s\" WHERE %s = %zu", place.table,
                              place.column, id);
        else if (ids[id] != id)
            migration_execute(migration, "UPDATE \"%s\" SET %s = -2 - %zu WHERE %s = %zu",
                              place.table, place.column, ids[id], place.column, id);
    }
    migration_execute(migration, "UPDATE \"%s\" SET %s = -2 - %s WHERE %s < -1", place.table,
                      place.column, place.column, place.column);
}

static void renumber_columns(struct migration *migration)
{
    LIST(struct place) places = {0};
    sqlite3_stmt *query = db_query(migration->db, by_column_name, "");
    while (db_step(migration->db, query)) {
        const char *column = arena_copy(&migration->arena, db_column_bytes(query, 1)).data;
        LIST_ADD(places,
                 (struct place){arena_copy(&migration->arena, db_column_bytes(query, 0)).data,
                                column, column});
    }
    for (size_t index = 0; index < COUNT_OF(in_trees); index++)
        LIST_ADD(places, in_trees[index]);
    LIST_EACH (place, places)
        renumber(migration, *place);
    free(places.items);
}

/* Rows name an upstream by its id, so one that feeds nothing now keeps its place. It also shows,
 * should its table come back, that there are messages to back-fill. */
static void renumber_upstreams(struct migration *migration)
{
    const struct catalog *stored = &migration->stored;
    struct bits is_fed = {0};
    for (size_t index = 0; index < stored->upstreams.count; index++) {
        size_t source = stored->upstreams.items[index].source;
        if (source >= stored->source_count)
            continue;
        bits_add(&is_fed, source);
        DB_RUN(migration->db, "UPDATE _upstream SET source = ? WHERE id = ?", "ii",
               (int64_t)migration->new_source[source], (int64_t)index + 1);
    }
    LIST_EACH (source, migration->old->sources)
        if (migration->new_source[(*source)->id] == NONE && !bits_has(&is_fed, (*source)->id) &&
            counts_get(migration->db, COUNT_CHANGES, (*source)->id))
            DB_RUN(migration->db, "INSERT INTO _upstream VALUES (NULL, -1, '', ?, NULL, NULL)", "t",
                   (*source)->pattern);
}

static void move_counts(struct migration *migration, enum count first, enum count end,
                        size_t old_id, size_t id)
{
    for (enum count count = first; count < end; count++) {
        int64_t value = counts_get(migration->db, count, old_id);
        counts_add(&migration->store->counts, count, old_id, -value);
        if (id != NONE)
            counts_add(&migration->store->counts, count, id, value);
    }
}

/* A source that starts with a copy of another's rows lacks what that one does. */
static void inherit_history(struct migration *migration, size_t original, size_t copy)
{
    migration_execute(
        migration,
        "INSERT INTO _gap SELECT %1$zu, what, commit_number, at_ms FROM _gap WHERE source = %2$zu;"
        "INSERT INTO _floor SELECT topic, partition, %1$zu, first FROM _floor WHERE source = %2$zu;"
        "INSERT INTO _backfill SELECT topic, partition, %1$zu, next, last_delete FROM _backfill"
        " WHERE source = %2$zu;"
        "INSERT INTO _backfill_file SELECT file, %1$zu FROM _backfill_file WHERE source = %2$zu;"
        "INSERT INTO _backfill_request SELECT NULL, topic, partition, %1$zu, first"
        " FROM _backfill_request WHERE source = %2$zu",
        copy, original);
}

void renumber_ids(struct migration *migration)
{
    LIST_EACH (table, migration->new->tables) {
        const struct table_move *move = &migration->tables[(*table)->id];
        if (move->from && move->rebuilds) /* its links may be in another order */
            DB_RUN(migration->db, "DELETE FROM _trace WHERE c0 = ?", "i", (int64_t)move->from->id);
    }
    renumber_columns(migration);
    renumber_upstreams(migration);
    for (size_t id = 0; id < migration->old->sources.count; id++)
        move_counts(migration, COUNT_ROWS, COUNT_MEMBERS, id, migration->new_source[id]);
    for (size_t id = 0; id < migration->old->tables.count; id++) {
        size_t new_id = migration->new_table[id];
        bool is_kept = new_id != NONE && !migration->tables[new_id].rebuilds;
        move_counts(migration, COUNT_MEMBERS, COUNT_KINDS, id, is_kept ? new_id : NONE);
    }
    counts_write(&migration->store->counts, migration->db);
    for (size_t id = 0; id < migration->new->sources.count; id++) {
        const struct source_move *move = &migration->sources[id];
        if (move->from && !move->takes_over)
            inherit_history(migration, migration->new_source[move->from->id], id);
    }
}

/* The name of a position starts with its source's id. */
void renumber_pasts(struct migration *migration)
{
    struct db *db = migration->db;
    struct buffer name = {0};
    db_execute(db, "CREATE TEMP TABLE position AS SELECT * FROM _position; DELETE FROM _position");
    sqlite3_stmt *query = db_prepare(db, "SELECT name, past, at_ms FROM temp.position");
    while (db_step(db, query)) {
        struct slice rest = db_column_bytes(query, 0);
        size_t id = migration->new_source[take_varint(&rest) % migration->old->sources.count];
        if (id == NONE || migration->sources[id].rereads || migration->sources[id].refeeds)
            continue;
        name.size = 0;
        buffer_add_varint(&name, id);
        buffer_add(&name, rest);
        DB_RUN(db, "INSERT INTO _position VALUES (?, ?, ?)", "bii", buffer_slice(&name),
               (int64_t)sqlite3_column_int64(query, 1), (int64_t)sqlite3_column_int64(query, 2));
    }
    sqlite3_finalize(query);
    db_execute(db, "DROP TABLE temp.position");
    buffer_free(&name);
    past_link_anew(migration->store);
}
