#include "query/status.h"

#include "base/json_write.h"
#include "store/layout.h"
#include "store/ledger.h"

static struct table_status read_source(struct db *db, const struct source *source)
{
    return (struct table_status){
        .rows = counts_get(db, COUNT_ROWS, source->id),
        .incomplete = counts_get(db, COUNT_INCOMPLETE, source->id),
        .changes = counts_get(db, COUNT_CHANGES, source->id),
        .stale = counts_get(db, COUNT_STALE, source->id),
        .ignored = counts_get(db, COUNT_IGNORED, source->id),
    };
}

static struct table_status read_table(struct db *db, const struct table *table)
{
    struct table_status status = read_source(db, table->source);
    status.filtered = counts_get(db, COUNT_FILTERED, table->id);
    status.orphans = status.rows - status.filtered - counts_get(db, COUNT_MEMBERS, table->id);
    status.rows -= status.orphans + status.filtered;
    status.instances = counts_get(db, COUNT_INSTANCES, table->id);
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
    status->environment = store->environment;
    status->progress = progress_read(store);
    status->references = memory_new(store->staging->references.count, sizeof *status->references);
    for (size_t index = 0; index < store->staging->references.count; index++)
        status->references[index] =
            read_source(db, store->staging->references.items[index]->source);
    status->syncs = memory_new(store->staging->lus.count, sizeof *status->syncs);
    LIST_EACH (lu, store->staging->lus)
        sync_totals_read(store, *lu, &status->syncs[(*lu)->id], &status->arena);
    ledger_load_offsets(db, &status->offsets);
    status->histories = memory_new(store->staging->sources.count, sizeof *status->histories);
    for (size_t id = 0; id < store->staging->sources.count; id++)
        status->histories[id] = history_read(db, &status->offsets, id, &status->arena);
    ledger_load_passed_over(db, &status->passed_over);
    return db_commit(db, error);
}

void status_free(struct store_status *status)
{
    for (size_t id = 0; status->syncs && id < status->staging->lus.count; id++)
        free(status->syncs[id].groups.items);
    free(status->syncs);
    free(status->references);
    free(status->histories);
    arena_free(&status->arena);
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

static void write_counts(const char *name, const struct source *source,
                         const struct table_status *counts, struct buffer *out)
{
    open_item(out, "name", name);
    json_write_text_member(out, "source", source->pattern);
    json_write_integer_member(out, "rows", counts->rows);
    json_write_integer_member(out, "orphans", counts->orphans);
    json_write_integer_member(out, "filtered", counts->filtered);
    json_write_integer_member(out, "incomplete", counts->incomplete);
    json_write_integer_member(out, "changes", counts->changes);
    json_write_integer_member(out, "stale", counts->stale);
    json_write_integer_member(out, "ignored", counts->ignored);
    buffer_add_byte(out, '}');
}

static void write_shape(const struct table *table, struct buffer *out)
{
    const struct source *source = table->source;
    const char *key[MAX_KEY_COLUMNS] = {0}; /* in the order of staging.xml */
    for (size_t column = 0; column < source->key.count; column++)
        key[source->columns.items[column].key_place] = source->columns.items[column].name;
    open_item(out, "name", table->name);
    if (table->parent) {
        json_write_text_member(out, "parent", table->parent->name);
        json_write_name(out, slice_of("looked_up"));
        buffer_add_text(out, table_is_looked_up(table) ? "true" : "false");
        buffer_add_text(out, ",\"link\":{");
        LIST_EACH (link, table->links)
            json_write_text_member(out, link->column, link->parent);
        buffer_add_byte(out, '}');
    }
    open_list(out, "key");
    for (size_t index = 0; index < table->source->key.count; index++) {
        json_write_comma(out);
        json_write_string(out, slice_of(key[index]));
    }
    buffer_add_text(out, "]}");
}

static void write_syncs(const struct sync_totals *totals, struct buffer *out)
{
    buffer_add_text(out, ",\"sync\":{");
    json_write_integer_member(out, "due", totals->due);
    for (int status = SYNC_HELD; status < SYNC_STATUSES; status++)
        json_write_integer_member(out, sync_status_names[status], totals->by_status[status]);
    open_list(out, "reasons");
    LIST_EACH (group, totals->groups) {
        open_item(out, "state", sync_status_names[group->status]);
        json_write_text_member(out, "reason", group->reason);
        json_write_integer_member(out, "instances", group->instances);
        json_write_text_member(out, "example", group->example);
        buffer_add_byte(out, '}');
    }
    buffer_add_text(out, "]}");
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
    json_write_text_member(out, "environment", status->environment);
    json_write_integer_member(out, "commit", status->commit);
    json_write_integer_member(out, "messages", status->messages);
    json_write_integer_member(out, "instances", status->instances);
    json_write_integer_member(out, "dead_letters", status->dead_letters);
    progress_write_members(&status->progress, out);
    open_list(out, "lus");
    LIST_EACH (lu, status->staging->lus) {
        const struct table_status *root = &status->tables[(*lu)->root->id];
        open_item(out, "name", (*lu)->name);
        json_write_integer_member(out, "instances", root->instances);
        json_write_integer_member(out, "duplicate_roots", root->duplicate_roots);
        write_syncs(&status->syncs[(*lu)->id], out);
        open_list(out, "tables");
        LIST_EACH (table, status->staging->tables)
            if ((*table)->lu == *lu)
                write_counts((*table)->name, (*table)->source, &status->tables[(*table)->id], out);
        buffer_add_text(out, "],\"tree\":[");
        LIST_EACH (table, status->staging->tables)
            if ((*table)->lu == *lu)
                write_shape(*table, out);
        buffer_add_text(out, "],\"local_tables\":[");
        LIST_EACH (local, (*lu)->locals) {
            json_write_comma(out);
            json_write_string(out, slice_of((*local)->name));
        }
        buffer_add_text(out, "]}");
    }
    buffer_add_byte(out, ']');
    open_list(out, "references");
    for (size_t index = 0; index < status->staging->references.count; index++) {
        const struct reference *reference = status->staging->references.items[index];
        write_counts(reference->name, reference->source, &status->references[index], out);
    }
    buffer_add_byte(out, ']');
    history_write_json(status->staging, status->histories, out);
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
