#include "query/sync_report.h"

#include "base/iid.h"
#include "base/json_write.h"
#include "store/layout.h"

enum {
    MAX_GROUPS = 20
};

void sync_report_read(struct sync_report *report, const struct lu *lu, const char *iid)
{
    struct agenda *agenda = &report->store->agenda;
    if (!report->states)
        report->states = tree_open(&report->store->db, &layout_states);
    struct slice key = agenda_key(agenda, lu->id, iid_as_key(&report->key, slice_of(iid)));
    sync_state_load(&report->state, report->states, key);
    report->due = report->state.pending;
    if ((report->is_due = tree_seek(agenda->due, key, 2)))
        bits_add_packed(&report->due, tree_bytes(agenda->due, 2));
    tree_finish(report->states);
    tree_finish(agenda->due);
}

static void write_name_if_due(const struct sync_report *report, size_t signal, const char *name,
                              struct buffer *out)
{
    if (bits_has(&report->due, signal)) {
        json_write_comma(out);
        json_write_string(out, slice_of(name));
    }
}

void sync_report_write_member(const struct sync_report *report, struct buffer *out)
{
    const struct sync_state *state = &report->state;
    if (state->status == SYNC_CURRENT && !report->is_due)
        return;
    buffer_add_text(out, ",\"_sync\":{");
    json_write_text_member(
        out, "state", state->status == SYNC_CURRENT ? "due" : sync_status_names[state->status]);
    if (*state->reason)
        json_write_text_member(out, "reason", state->reason);
    if (state->wake_ms && state->status > SYNC_HELD)
        json_write_integer_member(out, "retry_at_ms", state->wake_ms);
    buffer_add_text(out, ",\"affected\":[");
    LIST_EACH (table, report->store->staging->tables)
        write_name_if_due(report, table_signal(*table), (*table)->name, out);
    LIST_EACH (reference, report->store->staging->references)
        write_name_if_due(report, (*reference)->signal, (*reference)->name, out);
    buffer_add_text(out, "]}");
}

void sync_report_free(struct sync_report *report)
{
    tree_close(report->states);
    sync_state_free(&report->state);
    buffer_free(&report->key);
}

void sync_totals_read(struct store *store, const struct lu *lu, struct sync_totals *totals,
                      struct arena *arena)
{
    struct db *db = &store->db;
    totals->due = db_integer(
        db, db_query(db, "SELECT count(*) FROM _due WHERE c0 = ?", "i", (int64_t)lu->id));
    sqlite3_stmt *query =
        db_query(db,
                 "SELECT c3, c4, min(c1), count(*) FROM _sync INDEXED BY _sync_by_status"
                 " WHERE c0 = ? AND c3 IS NOT NULL GROUP BY 1, 2 ORDER BY 1 DESC, 4 DESC",
                 "i", (int64_t)lu->id);
    while (db_step(db, query)) {
        enum sync_status status =
            (enum sync_status)((unsigned)sqlite3_column_int(query, 0) % SYNC_STATUSES);
        totals->by_status[status] += sqlite3_column_int64(query, 3);
        if (totals->groups.count < MAX_GROUPS)
            LIST_ADD(totals->groups,
                     (struct sync_group){status, arena_copy(arena, db_column_bytes(query, 1)).data,
                                         arena_copy(arena, db_column_bytes(query, 2)).data,
                                         sqlite3_column_int64(query, 3)});
    }
}
