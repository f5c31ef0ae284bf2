#include "base/iid.h"
#include "base/key.h"
#include "finder/routes.h"
#include "store/layout.h"

enum {
    MAX_PENDING_BYTES = 12 * MIB,
    COUNTS_AT_ONCE = 2048, /* written while the pages just read are still in the cache */
};

/* An instance that has gained (1) or lost (-1) a value. */
struct turn {
    struct slice iid; /* as a key */
    int sign;
};

struct turns {
    LIST(struct turn) all;
};

static struct tree *open_tree(struct routing *routing, struct tree_shape shape)
{
    return tree_open(&routing->store->db, &shape);
}

/* How many of a row's first columns the routes that it feeds are made of. */
static size_t width_for_routes(const struct table *table)
{
    size_t width = 0;
    LIST_EACH (route, table->routes)
        for (size_t index = 0; index < (*route)->columns.count; index++)
            if ((*route)->columns.at[index] >= width)
                width = (*route)->columns.at[index] + 1;
    return width;
}

struct routing *routing_new(struct store *store, const struct interest *interest)
{
    const struct staging *staging = store->staging;
    struct routing *routing = memory_new(1, sizeof *routing);
    routing->store = store;
    routing->effects = (struct effects){.store = store, .interest = interest};
    routing->tables = memory_new(staging->tables.count, sizeof *routing->tables);
    routing->routes = memory_new(staging->routes.count, sizeof *routing->routes);
    LIST_EACH (table, staging->tables) {
        struct table_work *work = &routing->tables[(*table)->id];
        work->links = (*table)->indexed ? open_tree(routing, layout_links(*table)) : NULL;
        work->waiting = (*table)->parent ? open_tree(routing, layout_waiting(*table)) : NULL;
        if ((*table)->where.sql)
            work->where = condition_open(&(*table)->where, (*table)->source, false);
        work->linked_width = effects_want_values(*table) ? 0 : width_for_routes(*table);
        work->linked = linked_open_narrow(&store->db, *table, work->linked_width);
    }
    LIST_EACH (route, staging->routes) {
        routing->routes[(*route)->id].forward = open_tree(routing, layout_route(*route));
        routing->routes[(*route)->id].backward = open_tree(routing, layout_holdings(*route));
    }
    return routing;
}

void routing_free(struct routing *routing)
{
    const struct staging *staging = routing->store->staging;
    for (size_t id = 0; id < staging->tables.count; id++) {
        sorter_free(&routing->tables[id].notes);
        tree_close(routing->tables[id].links);
        tree_close(routing->tables[id].waiting);
        condition_close(routing->tables[id].where);
        linked_close(routing->tables[id].linked);
    }
    for (size_t id = 0; id < staging->routes.count; id++) {
        sorter_free(&routing->routes[id].sums);
        tree_close(routing->routes[id].forward);
        tree_close(routing->routes[id].backward);
    }
    effects_free(&routing->effects);
    arena_free(&routing->arena);
    buffer_free(&routing->key);
    buffer_free(&routing->payload);
    buffer_free(&routing->text);
    buffer_free(&routing->iid);
    free(routing->tables);
    free(routing->routes);
    free(routing);
}

/* ---- Sums ---- */

static void add_signed(struct sorter *sorter, struct slice key, int sign)
{
    char byte = (char)sign;
    sorter_add(sorter, key, (struct slice){&byte, 1});
}

static int sign_at(const struct sorter *sorter, size_t index)
{
    return (signed char)sorter_payload(sorter, index).data[0];
}

/* Adds up the signs of the entries that have the key of `*index`, and moves past them. */
static int64_t take_sum(const struct sorter *sorter, size_t *index)
{
    int64_t sum = sign_at(sorter, *index);
    struct slice key = sorter_key(sorter, *index);
    while (++*index < sorter->entries.count && slice_equal(sorter_key(sorter, *index), key))
        sum += sign_at(sorter, *index);
    return sum;
}

bool routing_is_full(const struct routing *routing, const struct source *source)
{
    size_t bytes = 0;
    LIST_EACH (table, source->tables)
        bytes += sorter_bytes(&routing->tables[(*table)->id].notes);
    return bytes > MAX_PENDING_BYTES;
}

/* A row enters or leaves an instance, and so do its values for the routes that its table owns. */
static void pass_down(struct routing *routing, const struct table *table, struct slice route_values,
                      struct turn turn)
{
    LIST_EACH (route, table->routes) {
        struct slice value = take_sized(&route_values);
        if (value.size == 0)
            continue;
        routing->key.size = 0;
        buffer_add(&routing->key, value);
        buffer_add(&routing->key, turn.iid);
        add_signed(&routing->routes[(*route)->id].sums, buffer_slice(&routing->key), turn.sign);
    }
}

bool routing_has_route(struct routing *routing, const struct table *table, struct slice link)
{
    struct tree *route = routing->routes[table->route->id].forward;
    bool found = tree_seek(route, link, table->link.count);
    tree_finish(route);
    return found;
}

/* ---- Step 1: changed rows meet the routes as they were ---- */

static struct slice iid_of_root(struct routing *routing, const struct table *root,
                                struct slice link)
{
    struct value values[MAX_KEY_COLUMNS];
    for (size_t index = 0; index < root->link.count; index++)
        values[index] = key_take(&link, &routing->arena);
    routing->text.size = 0;
    iid_write(&routing->text, values, root->link.count);
    return iid_as_key(&routing->iid, buffer_slice(&routing->text));
}

static void place_notes(struct routing *routing, const struct table *table, size_t first,
                        size_t end, struct slice iid)
{
    const struct sorter *notes = &routing->tables[table->id].notes;
    if (effects_want_table(&routing->effects, table))
        effects_add_table(&routing->effects, table, iid);
    for (size_t index = first; index < end; index++) {
        struct slice rest = slice_from(sorter_payload(notes, index), 1);
        if (sign_at(notes, index) != 0)
            pass_down(routing, table, rest, (struct turn){iid, sign_at(notes, index)});
        else if (rest.size)
            effects_add_row(&routing->effects, table, iid, rest);
    }
}

static void route_notes(struct routing *routing, const struct table *table)
{
    struct table_work *work = &routing->tables[table->id];
    struct tree *route = routing->routes[table->route->id].forward;
    bool needs_iids = table->routes.count || effects_want_table(&routing->effects, table);
    for (size_t first = 0, end; first < work->notes.entries.count; first = end) {
        struct slice link = key_prefix(sorter_key(&work->notes, first), table->link.count);
        end = sorter_skip(&work->notes, first, link);
        int64_t gained = 0;
        for (size_t index = first; index < end; index++)
            gained += sign_at(&work->notes, index);
        if (table->parent && !tree_seek(route, link, table->link.count)) {
            if (gained >= 0)
                effects_add_orphans(&routing->effects, table, link);
            if (gained != 0)
                waiting_add(routing, table, link, gained);
            continue;
        }
        work->members += gained;
        if (!table->parent)
            place_notes(routing, table, first, end, iid_of_root(routing, table, link));
        for (bool more = table->parent && needs_iids; more; more = tree_next(route))
            place_notes(routing, table, first, end, slice_from(tree_key(route), link.size));
    }
    tree_finish(route);
    tree_finish(work->waiting);
}

/* Puts the keys whose signs add up to more than 0, and deletes those that add up to less. */
static void write_entries(struct tree *tree, const struct sorter *sorted)
{
    for (size_t index = 0; index < sorted->entries.count;) {
        struct slice key = sorter_key(sorted, index);
        int64_t sum = take_sum(sorted, &index);
        if (sum > 0)
            tree_put_key(tree, key, (struct value){0});
        else if (sum < 0)
            tree_delete(tree, key);
    }
    tree_finish(tree);
}

/* ---- Step 2: changed routes meet the rows as they are ---- */

static void apply_sums(struct routing *routing, const struct route *route);

static void apply_sums_over(struct routing *routing, const struct table *table, size_t bytes)
{
    LIST_EACH (route, table->routes)
        if (sorter_bytes(&routing->routes[(*route)->id].sums) > bytes)
            apply_sums(routing, *route);
}

/* Triggers need whole rows, and those grow as columns appear. The feed needs keys. */
static struct linked *rows_to_turn(struct routing *routing, const struct table *table)
{
    struct table_work *work = &routing->tables[table->id];
    size_t width = effects_want_values(table) ? store_width(routing->store, table->source)
                   : effects_want_rows(&routing->effects, table) ? table->source->key.count
                                                                 : 0;
    if (work->linked_width < width) {
        linked_close(work->linked);
        work->linked_width = width;
        work->linked = (effects_want_values(table) ? linked_open : linked_open_narrow)(
            &routing->store->db, table, width);
    }
    return work->linked;
}

static void report_turn(struct routing *routing, const struct table *table, const struct value *row,
                        struct turn turn)
{
    routing->text.size = 0;
    effects_describe_row(&routing->effects, &routing->text, table, turn.sign < 0 ? row : NULL,
                         turn.sign > 0 ? row : NULL);
    effects_add_row(&routing->effects, table, turn.iid, buffer_slice(&routing->text));
}

/* `membership` is 1 if the value has gained its first instance, and -1 if it has lost its last. */
static void turn_rows(struct routing *routing, const struct table *table, struct slice value,
                      const struct turns *turns, int membership)
{
    bool visits_all =
        membership != 0 || table->routes.count || effects_want_rows(&routing->effects, table);
    bool is_watched = effects_want_table(&routing->effects, table);
    if (!visits_all && !is_watched)
        return;
    struct linked *rows = rows_to_turn(routing, table);
    const struct row *row = linked_first(rows, value);
    if (row && is_watched)
        LIST_EACH (turn, turns->all)
            effects_add_table(&routing->effects, table, turn->iid);
    int64_t visited = 0;
    for (; row && visits_all; row = linked_next(rows), visited++) {
        routing->payload.size = 0;
        notes_pack_route_values(routing, &routing->payload, table, row->values);
        LIST_EACH (turn, turns->all) {
            pass_down(routing, table, buffer_slice(&routing->payload), *turn);
            if (effects_want_rows(&routing->effects, table))
                report_turn(routing, table, row->values, *turn);
        }
        apply_sums_over(routing, table, MAX_PENDING_BYTES);
    }
    routing->tables[table->id].members += membership * visited;
    if (visited && membership > 0)
        tree_delete(routing->tables[table->id].waiting, value);
    else if (visited && membership < 0)
        waiting_begin(routing, table, value, visited);
}

/* Whether the value has an entry for an instance that is not among those that lose it. The route
 * is read past no more entries than there are of those. */
static bool keeps_an_instance(struct tree *forward, const struct route *route, struct slice value,
                              const struct turns *losses)
{
    bool more = tree_seek(forward, value, route->columns.count);
    LIST_EACH (loss, losses->all) {
        if (!more || !slice_equal(slice_from(tree_key(forward), value.size), loss->iid))
            break;
        more = tree_next(forward);
    }
    return more;
}

/* Works out the new counts of one value, whose sums are from `index` to `end`. */
static int count_value(struct routing *routing, const struct route *route, struct slice value,
                       size_t index, size_t end, struct turns *turns, struct sorter *counts)
{
    struct route_work *work = &routing->routes[route->id];
    size_t column_count = route->columns.count;
    bool had_instances = tree_seek(work->forward, value, column_count);
    bool gains = false;
    turns->all.count = 0;
    while (index < end) {
        struct slice key = sorter_key(&work->sums, index);
        int64_t sum = take_sum(&work->sums, &index);
        if (sum == 0)
            continue;
        int64_t count = had_instances && tree_seek(work->forward, key, column_count + 1)
                            ? tree_value(work->forward, column_count + 1).integer
                            : 0;
        if (count == 0 || count + sum == 0)
            LIST_ADD(turns->all, (struct turn){slice_from(key, value.size), count ? -1 : 1});
        gains |= count == 0;
        count += sum;
        sorter_add(counts, key, (struct slice){(const char *)&count, sizeof count});
    }
    if (gains || turns->all.count == 0)
        return gains && !had_instances;
    return keeps_an_instance(work->forward, route, value, turns) ? 0 : -1;
}

static void write_counts(struct routing *routing, const struct route *route, struct sorter *counts)
{
    struct tree *forward = routing->routes[route->id].forward;
    tree_finish(forward);
    for (size_t index = 0; index < counts->entries.count; index++) {
        int64_t count;
        memcpy(&count, sorter_payload(counts, index).data, sizeof count);
        if (count < 0)
            error_set(&routing->store->db.error, STATUS_FAILED,
                      "%s: the store is damaged: the routes of %s do not match its rows",
                      routing->store->db.path, route->owner->name);
        else if (count > 0)
            tree_put_key(forward, sorter_key(counts, index), value_of_integer(count));
        else
            tree_delete(forward, sorter_key(counts, index));
    }
    tree_finish(forward);
    sorter_free(counts);
}

static void apply_sums(struct routing *routing, const struct route *route)
{
    struct route_work *work = &routing->routes[route->id];
    struct turns turns = {0};
    struct sorter counts = {0};
    struct sorter holdings = {0};
    sorter_sort(&work->sums, 0);
    for (size_t first = 0, end; first < work->sums.entries.count; first = end) {
        struct slice value = key_prefix(sorter_key(&work->sums, first), route->columns.count);
        end = sorter_skip(&work->sums, first, value);
        int membership = count_value(routing, route, value, first, end, &turns, &counts);
        LIST_EACH (turn, turns.all) {
            routing->key.size = 0;
            buffer_add(&routing->key, turn->iid);
            buffer_add(&routing->key, value);
            add_signed(&holdings, buffer_slice(&routing->key), turn->sign);
            if (route == route->owner->route) {
                routing->tables[route->owner->id].instances += turn->sign;
                effects_add_instance(&routing->effects, route->owner->lu, turn->iid,
                                     turn->sign > 0);
            }
        }
        if (turns.all.count)
            LIST_EACH (child, route->children)
                turn_rows(routing, *child, value, &turns, membership);
        if (counts.entries.count >= COUNTS_AT_ONCE)
            write_counts(routing, route, &counts);
    }
    LIST_EACH (child, route->children) {
        linked_finish(routing->tables[(*child)->id].linked);
        tree_finish(routing->tables[(*child)->id].waiting);
    }
    sorter_free(&work->sums);
    write_counts(routing, route, &counts);
    sorter_sort(&holdings, 0);
    write_entries(work->backward, &holdings);
    sorter_free(&holdings);
    free(turns.all.items);
}

void routing_settle(struct routing *routing, const struct source *source)
{
    LIST_EACH (table, source->tables) {
        struct table_work *work = &routing->tables[(*table)->id];
        sorter_sort(&work->notes, 0);
        route_notes(routing, *table);
        if (work->links)
            write_entries(work->links, &work->notes);
        sorter_free(&work->notes);
    }
    LIST_EACH (table, source->tables)
        apply_sums_over(routing, *table, 0);
    arena_reset(&routing->arena);
}

void routing_finish(struct routing *routing)
{
    struct store *store = routing->store;
    LIST_EACH (table, store->staging->tables) {
        struct table_work *work = &routing->tables[(*table)->id];
        apply_sums_over(routing, *table, 0);
        counts_add(&store->counts, COUNT_MEMBERS, (*table)->id, work->members);
        counts_add(&store->counts, COUNT_INSTANCES, (*table)->id, work->instances);
        counts_add(&store->counts, COUNT_FILTERED, (*table)->id, work->filtered);
        work->members = work->filtered = work->instances = 0;
    }
    effects_write(&routing->effects);
}
