/* sample-link: a link none of whose values equals one of its parent's, and the likely reason. */
#include "base/base64.h"
#include "base/hash.h"
#include "base/key.h"
#include "base/map.h"
#include "base/number.h"
#include "lint/sample_rows.h"

#include <ctype.h>

enum {
    KEPT_FOR_DIAGNOSIS = 200, /* values of each side, in full */
    MOST_SCALE_TRIED = 10,
};

enum sort {
    SORT_NUMBER = 1 << 0,
    SORT_TEXT = 1 << 1,
    SORT_BINARY = 1 << 2,
};

struct side {
    const struct table *table;
    const struct columns *columns;
    struct map hashes;
    LIST(struct slice) first; /* as keys */
    unsigned sorts[MAX_KEY_COLUMNS];
};

struct link_sides {
    struct side child, parent;
    bool have_met;
};

struct sample_links {
    struct arena arena;
    LIST(struct link_sides) all;
    struct buffer key;
};

struct sample_links *sample_links_new(const struct staging *staging)
{
    struct sample_links *links = memory_new(1, sizeof *links);
    LIST_EACH (each, staging->tables) {
        const struct table *table = *each;
        if (table->parent)
            LIST_ADD(links->all,
                     (struct link_sides){
                         .child = {.table = table, .columns = &table->link},
                         .parent = {.table = table->parent, .columns = &table->route->columns}});
    }
    return links;
}

void sample_links_free(struct sample_links *links)
{
    LIST_EACH (link, links->all) {
        map_free(&link->child.hashes);
        map_free(&link->parent.hashes);
        free(link->child.first.items);
        free(link->parent.first.items);
    }
    free(links->all.items);
    buffer_free(&links->key);
    arena_free(&links->arena);
    free(links);
}

static bool side_has(const struct side *side, struct slice key)
{
    uint64_t hash = hash_bytes(key);
    return map_get(&side->hashes, sample_hash_key(&hash)) != NULL;
}

static enum sort sort_of(const struct value *value)
{
    return value->kind == VALUE_BLOB                                ? SORT_BINARY
           : value->kind == VALUE_TEXT || value->kind == VALUE_JSON ? SORT_TEXT
                                                                    : SORT_NUMBER;
}

/* Whether the row's value meets one of the other side's. */
static bool take_row(struct sample_links *links, struct side *side, const struct side *other,
                     const struct value *row)
{
    links->key.size = 0;
    if (!key_add_columns(&links->key, row, side->columns->at, side->columns->count))
        return false;
    struct slice key = buffer_slice(&links->key);
    for (size_t index = 0; index < side->columns->count; index++)
        side->sorts[index] |= sort_of(&row[side->columns->at[index]]);
    if (side->hashes.count < SAMPLE_MOST_VALUES && !side_has(side, key)) {
        uint64_t *hash = arena_new(&links->arena, sizeof *hash);
        *hash = hash_bytes(key);
        map_put(&side->hashes, sample_hash_key(hash), hash);
        if (side->first.count < KEPT_FOR_DIAGNOSIS)
            LIST_ADD(side->first, arena_copy(&links->arena, key));
    }
    return side_has(other, key);
}

void sample_links_take(struct sample_links *links, const struct source *source,
                       const struct change *change)
{
    LIST_EACH (link, links->all) {
        if (!link->have_met && link->child.table->source == source)
            link->have_met = take_row(links, &link->child, &link->parent, change->values);
        if (!link->have_met && link->parent.table->source == source)
            link->have_met = take_row(links, &link->parent, &link->child, change->values);
    }
}

/* ---- Why they do not meet ---- */

/* Another way to read a column's text. */
struct reading {
    enum {
        READ_BASE64,
        READ_DIGITS,
        READ_TRIMMED,
        READ_LOWER_CASE,
    } kind;
    int scale;
};

static struct value read_otherwise(struct value value, struct reading reading, struct arena *arena)
{
    struct slice text = value.kind == VALUE_TEXT ? value_bytes(&value) : (struct slice){0};
    struct slice bytes = text.size ? base64_decode(arena, text) : text;
    if (reading.kind == READ_BASE64 && bytes.size && bytes.size <= MAX_DECIMAL_BYTES)
        value = number_from_unscaled(bytes, reading.scale, arena);
    struct value number;
    if (reading.kind == READ_DIGITS && text.size && number_parse(text, arena, &number))
        value = number;
    while (reading.kind == READ_TRIMMED && text.size && text.data[text.size - 1] == ' ')
        value.size = (uint32_t)--text.size;
    if (reading.kind == READ_LOWER_CASE && text.size) {
        char *lower = arena_bytes(arena, text.size);
        for (size_t index = 0; index < text.size; index++)
            lower[index] = (char)tolower((unsigned char)text.data[index]);
        value.data = lower;
    }
    number_make_canonical(&value, arena);
    return value;
}

/* How many of the side's first values would meet the other's, if that column were read so. */
static size_t count_meetings(struct sample_links *links, const struct side *side,
                             const struct side *other, size_t column, struct reading reading)
{
    struct arena arena = {0};
    size_t meetings = 0;
    LIST_EACH (kept, side->first) {
        struct slice rest = *kept;
        links->key.size = 0;
        for (size_t index = 0; index < side->columns->count; index++) {
            struct value value = key_take(&rest, &arena);
            value = index == column ? read_otherwise(value, reading, &arena) : value;
            key_add(&links->key, &value);
        }
        meetings += side_has(other, buffer_slice(&links->key));
    }
    arena_free(&arena);
    return meetings;
}

struct diagnosis {
    size_t meetings;
    const struct side *side;
    size_t column;
    struct reading reading;
};

static void diagnose(struct sample_links *links, const struct side *side, const struct side *other,
                     struct diagnosis *best)
{
    for (size_t column = 0; column < side->columns->count; column++) {
        for (int way = 0; way <= READ_LOWER_CASE + MOST_SCALE_TRIED; way++) {
            struct reading reading = {READ_BASE64, way - READ_LOWER_CASE};
            if (way <= READ_LOWER_CASE)
                reading = (struct reading){way, 0};
            size_t meetings = count_meetings(links, side, other, column, reading);
            if (meetings > best->meetings)
                *best = (struct diagnosis){meetings, side, column, reading};
        }
    }
}

static const char *column_name(const struct side *side, size_t column)
{
    return side->table->source->columns.items[side->columns->at[column]].name;
}

static void explain(struct finding *finding, const struct diagnosis *found, struct arena *arena)
{
    static const char *const causes[] = {"is a decimal in base64", "has leading zeros",
                                         "is padded with spaces", "differs in case"};
    const char *table = found->side->table->name;
    const char *column = column_name(found->side, found->column);
    finding->message = arena_format(arena, "%s, as %s.%s %s", finding->message, table, column,
                                    causes[found->reading.kind]);
    if (found->reading.kind == READ_BASE64)
        finding->fix = arena_format(arena,
                                    "In \"%s\", add <column name=\"%s\" type=\"decimal\" "
                                    "encoding=\"base64\" scale=\"%d\"/>, or the source's scale.",
                                    table, column, found->reading.scale);
    else if (found->reading.kind == READ_DIGITS)
        finding->fix = arena_format(arena, "In \"%s\", add <column name=\"%s\" type=\"decimal\"/>.",
                                    table, column);
    else
        finding->fix = "Text must be equal byte for byte. Have the connector send both alike.";
}

static const char *sort_name(unsigned sorts)
{
    return sorts & SORT_TEXT ? "text" : sorts & SORT_BINARY ? "binary" : "a number";
}

static void report(struct sample_links *links, const struct link_sides *link,
                   struct findings *findings)
{
    const struct side *child = &link->child;
    const struct side *parent = &link->parent;
    struct finding *finding = findings_add(
        findings, LINT_SAMPLE_LINK, SEVERITY_ERROR, findings_element_of(findings, child->table),
        "no row of \"%s\" meets one of \"%s\"", child->table->name, parent->table->name);
    finding->why = "Such rows, and all below them, are orphans that no instance gets.";
    finding->fix = "Check the columns in <link>, and declare their types with <column>.";
    struct diagnosis best = {0};
    diagnose(links, child, parent, &best);
    diagnose(links, parent, child, &best);
    if (best.meetings) {
        explain(finding, &best, &findings->arena);
        return;
    }
    for (size_t column = 0; column < child->columns->count; column++) {
        if (child->sorts[column] & parent->sorts[column])
            continue;
        finding->message = arena_format(
            &findings->arena, "%s, as %s is %s and %s.%s is %s", finding->message,
            column_name(child, column), sort_name(child->sorts[column]), parent->table->name,
            column_name(parent, column), sort_name(parent->sorts[column]));
        return;
    }
    finding->severity = SEVERITY_WARNING;
    finding->fix = "Check the columns in <link>. If the sample just lacks the parents, take one "
                   "that starts with the snapshot.";
}

void sample_links_report(struct sample_links *links, struct findings *findings)
{
    LIST_EACH (link, links->all)
        if (!link->have_met && link->child.hashes.count && link->parent.hashes.count)
            report(links, link, findings);
}
