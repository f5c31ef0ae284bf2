#include "rules/tailor.h"

#include "rules/edit.h"
#include "rules/timeline.h"
#include "staging/match.h"

/* A rule, for the messages of one plan. */
struct step {
    const struct rule *rule;
    bool in_force;
    bool touched;        /* the current message */
    struct rule_use use; /* the range that is growing, if it has any messages */
};

/* The rules for one table of one sender, in one partition or file. */
struct plan {
    struct plan *next; /* in its bucket */
    struct slice server, database, schema, table;
    const char *topic, *origin;
    int32_t partition;
    struct range settled; /* the offsets for which `in_force` holds */
    size_t in_force;
    bool shapes_keys;
    size_t count;
    struct step steps[];
};

enum {
    BUCKETS = 4093,
    MAX_PLAN_BYTES = 8 * MIB,
};

struct tailor {
    struct adapter base;
    const struct ruleset *ruleset;
    const struct catalog *catalog;
    struct editor editor;

    struct arena arena;
    struct plan *buckets[BUCKETS];
    LIST(struct plan *) plans;
    size_t upstreams;  /* that the catalog had when they were made */
    struct plan *plan; /* of the current message; NULL if no rule is in force for it */

    struct rule_uses closed;
    struct arena closed_arena;
};

/* ---- Usage ---- */

static void add_use(struct rule_uses *uses, struct rule_use use, struct arena *arena)
{
    use.rule = arena_copy(arena, slice_of(use.rule)).data;
    use.origin = arena_copy(arena, slice_of(use.origin)).data;
    LIST_ADD(uses->all, use);
}

static void close_use(struct tailor *tailor, struct step *step)
{
    if (step->use.messages)
        add_use(&tailor->closed, step->use, &tailor->closed_arena);
    step->use.messages = 0;
}

static void close_all_uses(struct tailor *tailor)
{
    LIST_EACH (plan, tailor->plans)
        for (size_t index = 0; index < (*plan)->count; index++)
            close_use(tailor, &(*plan)->steps[index]);
}

static void count_uses(struct adapter *adapter, const struct record *record)
{
    struct tailor *tailor = (struct tailor *)adapter;
    struct plan *plan = tailor->plan;
    int64_t offset = record->partition ? record->offset
                     : record->letter  ? record->letter
                                       : record->line;
    bool again = record->is_backfill;
    for (size_t index = 0; plan && index < plan->count; index++) {
        struct step *step = &plan->steps[index];
        struct rule_use *use = &step->use;
        if (!step->touched)
            continue;
        if (offset <= use->last || offset - use->last > RULE_USE_GAP || again != use->again)
            close_use(tailor, step);
        if (use->messages++ == 0)
            use->first = offset;
        use->last = offset;
        use->again = again;
    }
}

void tailor_take_uses(struct adapter *adapter, struct rule_uses *uses, struct arena *arena)
{
    struct tailor *tailor = (struct tailor *)adapter;
    close_all_uses(tailor);
    LIST_EACH (use, tailor->closed.all)
        add_use(uses, *use, arena);
    tailor->closed.all.count = 0;
    arena_reset(&tailor->closed_arena);
}

/* ---- Plans ---- */

/* A message that names no server goes by the start of its topic, where Debezium puts it. */
static bool is_from(const char *sender, struct slice server, const char *topic)
{
    size_t size = strlen(sender);
    return server.size ? slice_equal_folded(server, slice_of(sender))
                       : topic && strncasecmp(topic, sender, size) == 0 && topic[size] == '.';
}

/* A tombstone or a flattened row names no table, so its topic has to. */
static bool topic_stands_for(const struct tailor *tailor, const struct rule *rule,
                             const char *topic)
{
    const char *sender = rule->entry->values[PROPERTY_SENDER];
    const struct source wanted = {.pattern = rule->entry->values[PROPERTY_TABLE]};
    LIST_EACH (upstream, tailor->catalog->upstreams)
        if (upstream->topic && strcmp(upstream->topic, topic) == 0 &&
            match_table(&wanted, upstream->name) &&
            (!sender || is_from(sender, slice_of(upstream->server), topic)))
            return true;
    bool stands = match_topic_name(&wanted, topic);
    LIST_EACH (source, rule->sources)
        stands |= match_topic(*source, topic);
    return stands && (!sender || is_from(sender, (struct slice){0}, topic));
}

static bool is_for(struct tailor *tailor, const struct rule *rule, const struct event *event,
                   const char *topic)
{
    const char *const *values = rule->entry->values;
    struct source wanted = {.pattern = values[PROPERTY_TABLE], .topic = values[PROPERTY_TOPIC]};
    if (rule->is_outgrown || (rule->problem && !rule->sources.count) ||
        !match_allows_topic(&wanted, topic))
        return false;
    if (!event->table.size)
        return topic && topic_stands_for(tailor, rule, topic);
    if (event->is_unqualified && strchr(wanted.pattern, '.'))
        wanted.pattern = strrchr(wanted.pattern, '.') + 1;
    const char *name = arena_format(&tailor->editor.converter.arena, "%.*s%s%.*s%s%.*s",
                                    SLICE_ARGS(event->database), event->database.size ? "." : "",
                                    SLICE_ARGS(event->schema), event->schema.size ? "." : "",
                                    SLICE_ARGS(event->table));
    return match_table(&wanted, name) &&
           (!values[PROPERTY_SENDER] || is_from(values[PROPERTY_SENDER], event->server, topic));
}

static int32_t partition_of(const struct record *record)
{
    return record->partition ? record->partition->number : NO_PARTITION;
}

static const char *origin_of(const struct record *record)
{
    return record->partition ? record->topic
           : record->letter  ? "dead letter"
           : record->file    ? record->file
                             : "";
}

static struct plan *make_plan(struct tailor *tailor, const struct record *record,
                              const struct event *event)
{
    struct arena *arena = &tailor->arena;
    size_t most = tailor->ruleset->rules.count;
    struct step *steps = arena_new(&tailor->editor.converter.arena, most * sizeof *steps);
    const char *origin = arena_copy(arena, slice_of(origin_of(record))).data;
    size_t count = 0;
    LIST_EACH (rule, tailor->ruleset->rules)
        if (is_for(tailor, rule, event, record->topic))
            steps[count++] = (struct step){
                .rule = rule,
                .use = {.rule = rule->name, .origin = origin, .partition = partition_of(record)}};
    struct plan *plan = arena_new(arena, sizeof *plan + count * sizeof *steps);
    *plan = (struct plan){.server = arena_copy(arena, event->server),
                          .database = arena_copy(arena, event->database),
                          .schema = arena_copy(arena, event->schema),
                          .table = arena_copy(arena, event->table),
                          .partition = partition_of(record),
                          .topic = arena_copy(arena, slice_of(record->topic)).data,
                          .origin = origin,
                          .count = count};
    memcpy(plan->steps, steps, count * sizeof *steps);
    return *LIST_ADD(tailor->plans, plan);
}

static bool is_same_text(const char *left, const char *right)
{
    return left && right ? strcmp(left, right) == 0 : left == right;
}

static bool fits(const struct plan *plan, const struct record *record, const struct event *event)
{
    return plan->partition == partition_of(record) && slice_equal(plan->table, event->table) &&
           slice_equal(plan->schema, event->schema) &&
           slice_equal(plan->database, event->database) &&
           slice_equal(plan->server, event->server) && is_same_text(plan->topic, record->topic) &&
           (record->partition || strcmp(plan->origin, origin_of(record)) == 0);
}

static size_t tail_of(struct slice name)
{
    return name.size < 4 ? name.size : four_bytes(name.data + name.size - 4);
}

/* Rough, as it is paid for by every message. Shards mostly differ in how their names end. */
static size_t bucket_of(const struct record *record, const struct event *event)
{
    return ((uintptr_t)record->partition + tail_of(event->table) + tail_of(event->schema) +
            tail_of(event->database)) %
           BUCKETS;
}

static struct plan *find_plan(struct tailor *tailor, const struct record *record,
                              const struct event *event)
{
    if (tailor->upstreams != tailor->catalog->upstreams.count ||
        tailor->arena.used > MAX_PLAN_BYTES) {
        close_all_uses(tailor);
        memset(tailor->buckets, 0, sizeof tailor->buckets);
        tailor->plans.count = 0;
        arena_reset(&tailor->arena);
        tailor->upstreams = tailor->catalog->upstreams.count;
    }
    struct plan **link = &tailor->buckets[bucket_of(record, event)];
    while (*link && !fits(*link, record, event))
        link = &(*link)->next;
    return *link ? *link : (*link = make_plan(tailor, record, event));
}

static void settle(const struct tailor *tailor, struct plan *plan, int64_t offset)
{
    struct mark from = {plan->origin, plan->partition, offset};
    plan->settled = (struct range){offset, INT64_MAX};
    plan->in_force = 0;
    plan->shapes_keys = false;
    for (struct step *step = plan->steps; step < plan->steps + plan->count; step++) {
        struct span span = timeline_span(step->rule->entry, tailor->ruleset->site, from);
        step->in_force = span.in_force;
        plan->in_force += span.in_force;
        plan->shapes_keys |= span.in_force && step->rule->shapes_keys;
        if (span.until < plan->settled.next)
            plan->settled.next = span.until;
    }
}

/* ---- Messages ---- */

static void lend_rows(struct editor *editor, const struct event *event, bool with_before)
{
    for (size_t index = 0; index <= event->more_count; index++) {
        struct row_images row = event_row(event, index);
        LIST_ADD(editor->rows, (struct draft_row){editor_copy(editor, row.after),
                                                  with_before ? editor_copy(editor, row.before)
                                                              : (struct json *)row.before});
    }
}

static void return_rows(struct editor *editor, struct event *event)
{
    const struct draft_row *rows = editor->rows.items;
    event->before = rows[0].before;
    event->after = rows[0].after;
    event->more_count = editor->rows.count - 1;
    if (!event->more_count)
        return;
    struct row_images *more = arena_new(&editor->converter.arena, event->more_count * sizeof *more);
    for (size_t index = 0; index < event->more_count; index++)
        more[index] = (struct row_images){rows[index + 1].before, rows[index + 1].after};
    event->more = more;
}

static const char *adapt(struct adapter *adapter, const struct record *record, struct event *event,
                         const struct row_types **types, const char **passed_over)
{
    struct tailor *tailor = (struct tailor *)adapter;
    struct editor *editor = &tailor->editor;
    arena_reset(&editor->converter.arena);
    struct plan *plan = find_plan(tailor, record, event);
    int64_t offset = record->partition ? record->offset : 0;
    if (offset < plan->settled.first || offset >= plan->settled.next)
        settle(tailor, plan, offset);
    if (!(tailor->plan = plan->in_force ? plan : NULL))
        return NULL;

    editor->record = record;
    editor->event = event;
    editor->spare = plan->in_force;
    editor_begin(editor, *types);
    lend_rows(editor, event, plan->shapes_keys);
    const char *problem = NULL;
    for (struct step *step = plan->steps; step < plan->steps + plan->count; step++) {
        const struct rule *rule = step->rule;
        step->touched = false;
        if (!step->in_force || problem || *passed_over)
            continue;
        editor->touched = rule->operation == OPERATION_SKIP;
        if (rule->operation == OPERATION_SKIP)
            editor->rows.count = 0;
        else if (event->kind != EVENT_TRUNCATE && !(problem = rule->problem))
            problem = rule->operation == OPERATION_CALL ? edit_by_call(editor, rule)
                                                        : edit_columns(editor, rule);
        step->touched = editor->touched;
        if (!problem && !editor->rows.count)
            *passed_over = arena_format(&editor->converter.arena, "by rule %s", rule->name);
    }
    if (!problem && !*passed_over) {
        return_rows(editor, event);
        *types = editor->types;
    }
    return problem;
}

/* What the sender calls the one column of its key; none if it cannot have just one. */
static struct slice name_bare_key(const struct plan *plan, const struct source *source)
{
    struct slice found = {0};
    for (size_t column = 0; column < source->key.count; column++) {
        struct slice name = slice_of(source->columns.items[column].name);
        for (size_t index = plan->count; name.data && index-- > 0;) {
            const struct rule *rule = plan->steps[index].rule;
            if (!plan->steps[index].in_force || !rule->column.data)
                continue;
            if (rule->to.data && slice_equal_folded(rule->to, name))
                name = rule->column;
            else if (rule->inputs.count == 1 && slice_equal_folded(rule->column, name))
                name = rule->inputs.items[0];
            else if (rule->operation == OPERATION_ADD && source->key.count > 1 &&
                     slice_equal_folded(rule->column, name))
                name = (struct slice){0};
        }
        if (name.data && found.data)
            return (struct slice){0};
        found = name.data ? name : found;
    }
    return found;
}

static const char *adapt_key(struct adapter *adapter, const struct source *source,
                             const struct json *bare, struct image *key)
{
    struct tailor *tailor = (struct tailor *)adapter;
    struct editor *editor = &tailor->editor;
    struct plan *plan = tailor->plan;
    if (!plan || !plan->shapes_keys)
        return NULL;
    struct json row[2] = {{.kind = JSON_OBJECT, .span = 2}};
    if (bare) {
        row[1] = *bare;
        row[1].name = name_bare_key(plan, source);
    }
    struct json *object = editor_copy(editor, row[1].name.data ? row : key->object);
    if (!object)
        return NULL;
    editor_begin(editor, key->types);
    LIST_ADD(editor->rows, (struct draft_row){.before = object});
    const char *problem = NULL;
    for (struct step *step = plan->steps; !problem && step < plan->steps + plan->count; step++) {
        editor->touched = false;
        if (step->in_force && step->rule->column.data && !(problem = step->rule->problem))
            problem = edit_columns(editor, step->rule);
        step->touched |= editor->touched;
    }
    key->object = object;
    key->types = editor->types;
    return problem;
}

struct adapter *tailor_new(const struct ruleset *ruleset, const struct catalog *catalog)
{
    struct tailor *tailor = memory_new(1, sizeof *tailor);
    tailor->base = (struct adapter){adapt, adapt_key, count_uses};
    tailor->ruleset = ruleset;
    tailor->catalog = catalog;
    tailor->editor.sandbox = ruleset->sandbox;
    return &tailor->base;
}

void tailor_free(struct adapter *adapter)
{
    struct tailor *tailor = (struct tailor *)adapter;
    if (!tailor)
        return;
    editor_free(&tailor->editor);
    arena_free(&tailor->arena);
    arena_free(&tailor->closed_arena);
    free(tailor->plans.items);
    free(tailor->closed.all.items);
    free(tailor);
}
