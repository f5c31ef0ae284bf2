#include "query/status.h"

#include "base/json_write.h"
#include "store/layout.h"
#include "store/ledger.h"

static struct table_status read_table(struct db *db, const struct table *table)
{
    size_t source = table->source->id;
    struct table_status status = {
        .rows = counts_get(db, COUNT_MEMBERS, table->id),
        .incomplete = counts_get(db, COUNT_INCOMPLETE, source),
        .changes = counts_get(db, COUNT_CHANGES, source),
        .stale = counts_get(db, COUNT_STALE, source),
        .ignored = counts_get(db, COUNT_IGNORED, source),
        .instances = counts_get(db, COUNT_INSTANCES, table->id),
    };
    status.orphans = counts_get(db, COUNT_ROWS, source) - status.rows;
    status.duplicate_roots = table->parent ? 0 : status.rows - status.instances;
    return status;
}

bool status_read(struct store *store, struct store_status *status, struct error *error)
{
    struct db *db = &store->db;
    store_begin_read(store);
    *status = (struct store_status){
        .staging = store->staging,
        .commit = counts_get(db, COUNT_COMMITS, 0),
        .messages = counts_get(db, COUNT_MESSAGES, 0),
        .dead_letters = counts_get(db, COUNT_DEAD_LETTERS, 0),
        .tables = memory_new(store->staging->tables.count, sizeof *status->tables),
    };
    LIST_EACH (table, store->staging->tables) {
        status->tables[(*table)->id] = read_table(db, *table);
        status->instances += status->tables[(*table)->id].instances;
    }
    ledger_load_offsets(db, &status->offsets);
    ledger_load_passed_over(db, &status->passed_over);
    return db_commit(db, error);
}

void status_free(struct store_status *status)
{
    free(status->tables);
    offsets_free(&status->offsets);
    tallies_free(&status->passed_over);
}

int64_t status_lag(const struct partition *partition)
{
    int64_t next = partition_next(partition);
    return partition->end >= next && next != NO_OFFSET ? partition->end - next : -1;
}

static void open_list(struct buffer *out, const char *name)
{
    json_write_name(out, slice_of(name));
    buffer_add_byte(out, '[');
}

static void open_item(struct buffer *out, const char *label, const char *name)
{
    json_write_comma(out);
    buffer_add_byte(out, '{');
    json_write_text_member(out, label, name);
}

static void write_tables(const struct store_status *status, const struct table *table,
                         struct buffer *out)
{
    const struct table_status *counts = &status->tables[table->id];
    open_item(out, "name", table->name);
    json_write_text_member(out, "source", table->source->pattern);
    json_write_integer_member(out, "rows", counts->rows);
    json_write_integer_member(out, "orphans", counts->orphans);
    json_write_integer_member(out, "incomplete", counts->incomplete);
    json_write_integer_member(out, "changes", counts->changes);
    json_write_integer_member(out, "stale", counts->stale);
    json_write_integer_member(out, "ignored", counts->ignored);
    buffer_add_byte(out, '}');
    LIST_EACH (child, table->children)
        write_tables(status, *child, out);
}

static void write_partition(const struct partition *partition, struct buffer *out)
{
    open_item(out, "topic", partition->topic);
    json_write_integer_member(out, "partition", partition->number);
    json_write_integer_member(out, "offset", partition_next(partition));
    if (status_lag(partition) < 0)
        buffer_add_text(out, ",\"lag\":null");
    else
        json_write_integer_member(out, "lag", status_lag(partition));
    buffer_add_byte(out, '}');
}

void status_write_json(const struct store_status *status, struct buffer *out)
{
    buffer_add_byte(out, '{');
    json_write_integer_member(out, "format", STORE_FORMAT);
    json_write_integer_member(out, "commit", status->commit);
    json_write_integer_member(out, "messages", status->messages);
    json_write_integer_member(out, "instances", status->instances);
    json_write_integer_member(out, "dead_letters", status->dead_letters);
    open_list(out, "lus");
    LIST_EACH (lu, status->staging->lus) {
        const struct table_status *root = &status->tables[(*lu)->root->id];
        open_item(out, "name", (*lu)->name);
        json_write_integer_member(out, "instances", root->instances);
        json_write_integer_member(out, "duplicate_roots", root->duplicate_roots);
        open_list(out, "tables");
        write_tables(status, (*lu)->root, out);
        buffer_add_text(out, "]}");
    }
    buffer_add_byte(out, ']');
    open_list(out, "partitions");
    LIST_EACH (partition, status->offsets.partitions)
        write_partition(*partition, out);
    buffer_add_byte(out, ']');
    open_list(out, "passed_over");
    LIST_EACH (tally, status->passed_over.all) {
        open_item(out, "what", (*tally)->what);
        json_write_integer_member(out, "messages", (*tally)->messages);
        buffer_add_byte(out, '}');
    }
    buffer_add_text(out, "]}");
}
