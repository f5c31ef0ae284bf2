/* sample-key: two rows with one key, and two root rows with one IID. */
#include "base/hash.h"
#include "base/key.h"
#include "base/map.h"
#include "lint/sample_rows.h"

struct row {
    uint64_t key;
    uint64_t inserted; /* the hash of its values then; 0 if that was not seen */
    struct stamp last;
    uint32_t truncates; /* of its source, before it */
    bool is_live, was_updated;
    uint64_t iids[]; /* by the source's table: a hash, or 0 */
};

struct repeats {
    int64_t count;
    const char *first; /* its origin */
};

struct source_keys {
    struct map rows;
    LIST(struct row *) all;
    uint32_t truncates;
    struct repeats repeats;
};

struct sample_keys {
    const struct staging *staging;
    struct arena arena;
    struct source_keys *sources;
    struct buffer scratch;
};

struct sample_keys *sample_keys_new(const struct staging *staging)
{
    struct sample_keys *keys = memory_new(1, sizeof *keys);
    keys->staging = staging;
    keys->sources = arena_new(&keys->arena, staging->sources.count * sizeof *keys->sources);
    return keys;
}

void sample_keys_free(struct sample_keys *keys)
{
    for (size_t id = 0; id < keys->staging->sources.count; id++) {
        map_free(&keys->sources[id].rows);
        free(keys->sources[id].all.items);
    }
    buffer_free(&keys->scratch);
    arena_free(&keys->arena);
    free(keys);
}

/* NULL once there is no room for more. */
static struct row *find_row(struct sample_keys *keys, const struct source *source, struct slice key)
{
    struct source_keys *known = &keys->sources[source->id];
    uint64_t hash = hash_bytes(key);
    struct row *row = map_get(&known->rows, sample_hash_key(&hash));
    if (!row && known->all.count < SAMPLE_MOST_VALUES) {
        row = arena_new(&keys->arena, sizeof *row + source->tables.count * sizeof *row->iids);
        row->key = hash;
        map_put(&known->rows, sample_hash_key(&row->key), row);
        LIST_ADD(known->all, row);
    }
    if (row && row->truncates != known->truncates)
        *row = (struct row){.key = hash, .truncates = known->truncates};
    return row;
}

/* Columns that are absent or NULL do not count, as later messages may have more of them. */
static uint64_t hash_values(struct sample_keys *keys, const struct change *change)
{
    size_t width = change->width;
    while (width && value_is_null(&change->values[width - 1]))
        width--;
    keys->scratch.size = 0;
    values_pack(&keys->scratch, change->values, width);
    return hash_bytes(buffer_slice(&keys->scratch)) | 1;
}

/* A snapshot may show a row that the stream also brings, before or after. */
static bool is_another_row(const struct row *row, const struct change *change, uint64_t values)
{
    if (!row->is_live || !row->inserted || row->inserted == values)
        return false;
    return change->stamp.snapshot ? row->last.snapshot && !row->was_updated : !row->last.snapshot;
}

static void note_iids(struct sample_keys *keys, const struct source *source,
                      const struct change *change, struct row *row)
{
    for (size_t index = 0; index < source->tables.count; index++) {
        const struct table *table = source->tables.items[index];
        keys->scratch.size = 0;
        if (table->parent || !value_is_known(&change->values[table->link.at[0]]))
            continue;
        bool has_iid =
            key_add_columns(&keys->scratch, change->values, table->link.at, table->link.count);
        row->iids[index] = has_iid ? hash_bytes(buffer_slice(&keys->scratch)) | 1 : 0;
    }
}

void sample_keys_take(struct sample_keys *keys, const struct source *source,
                      const struct change *change, bool is_new_row, const struct record *record)
{
    struct row *old = change->kind == CHANGE_UPDATE && change->other_key.size
                          ? find_row(keys, source, change->other_key)
                          : NULL;
    if (old && !stamp_is_stale(&change->stamp, &old->last))
        old->is_live = false;
    struct row *row = find_row(keys, source, change->key);
    if (!row || stamp_is_stale(&change->stamp, &row->last))
        return;
    if (change->kind == CHANGE_INSERT && is_new_row) {
        uint64_t values = hash_values(keys, change);
        struct repeats *repeats = &keys->sources[source->id].repeats;
        /* The halves of key changes may come in either order. */
        if (!change->other_key.size && is_another_row(row, change, values) && !repeats->count++)
            repeats->first = record_origin(record, &keys->arena);
        row->inserted = values;
    }
    row->was_updated = change->kind == CHANGE_UPDATE;
    row->is_live = change->kind != CHANGE_DELETE;
    row->last = change->stamp;
    if (row->is_live)
        note_iids(keys, source, change, row);
}

void sample_keys_truncate(struct sample_keys *keys, const struct source *source)
{
    keys->sources[source->id].truncates++;
}

static void report_keys(const struct source *source, const struct repeats *repeats,
                        struct findings *findings)
{
    struct finding *finding = findings_add(
        findings, LINT_SAMPLE_KEY, SEVERITY_WARNING, findings_element_of_source(findings, source),
        "the key of %s repeats: inserts of a different row with a key in use: %lld, the first at "
        "%s",
        source->pattern, (long long)repeats->count, repeats->first);
    finding->why = "Rows with one key replace each other, so all but the last are lost.";
    finding->fix = "Put every column of the source's primary key in \"key\".";
}

static void report_iids(const struct source_keys *known, const struct table *root, size_t place,
                        struct findings *findings)
{
    struct map seen = {0};
    size_t repeats = 0;
    LIST_EACH (each, known->all) {
        struct row *row = *each;
        if (!row->is_live || row->truncates != known->truncates || !row->iids[place])
            continue;
        repeats += map_get(&seen, sample_hash_key(&row->iids[place])) != NULL;
        map_put(&seen, sample_hash_key(&row->iids[place]), row);
    }
    map_free(&seen);
    if (!repeats)
        return;
    struct finding *finding = findings_add(
        findings, LINT_SAMPLE_KEY, SEVERITY_WARNING, findings_element_of(findings, root),
        "the IID of %s repeats: root rows that have another's: %zu", root->lu->name, repeats);
    finding->why = "Those rows share one instance, which gets the children of them all.";
    finding->fix = "Name columns in \"iid\" that are unique in the source.";
}

void sample_keys_report(struct sample_keys *keys, struct findings *findings)
{
    LIST_EACH (each, keys->staging->sources) {
        const struct source *source = *each;
        const struct source_keys *known = &keys->sources[source->id];
        if (known->repeats.count)
            report_keys(source, &known->repeats, findings);
        for (size_t place = 0; place < source->tables.count; place++)
            /* A partial update does not show whether a row passes a `where`. */
            if (!source->tables.items[place]->parent && !source->tables.items[place]->where.sql)
                report_iids(known, source->tables.items[place], place, findings);
    }
}
