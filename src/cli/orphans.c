#include "query/orphans.h"
#include "base/clock.h"
#include "base/duration.h"
#include "base/log.h"
#include "cli/command.h"
#include "cli/terminal.h"

struct listing {
    int64_t limit, keys;
    bool oldest;
};

static const struct option_set orphans_options = {
    OPTION_SET({"limit", "N", OPTION_NUMBER, offsetof(struct listing, limit),
                .help = "how many parents to show (default: 50)", .least = 1, .most = INT64_MAX},
               {"keys", "N", OPTION_NUMBER, offsetof(struct listing, keys),
                .help = "in JSON, how many rows to name for each (default: 10)", .most = INT64_MAX},
               {"oldest", NULL, OPTION_SWITCH, offsetof(struct listing, oldest),
                .help = "the longest wait first, rather than the most rows"}),
    .size = sizeof(struct listing), .defaults = &(const struct listing){.limit = 50, .keys = 10}};

static void print_groups(const struct orphan_groups *groups)
{
    struct arena arena = {0};
    if (groups->all.count)
        printf("%12s %8s  %s\n", "rows", "age", "table, and the parent that it waits for");
    else
        puts("no row waits for a parent");
    LIST_EACH (group, groups->all) {
        const struct table *table = group->table;
        char *line = (char *)arena_format(
            &arena, "%12s %8s  %s.%s: %s %s", terminal_number(group->rows).text,
            duration_format(clock_wall_ms() - group->since_ms).text, table->lu->name, table->name,
            table->parent->name, group->parent.data);
        log_make_printable(line);
        puts(line);
    }
    arena_free(&arena);
}

static void show_orphans(const struct settings *settings, struct error *error)
{
    const struct listing *listing = settings_of(settings, &orphans_options);
    struct store *store = store_open_reader(settings->store, error);
    if (!store)
        return;
    struct orphan_groups groups = {0};
    struct buffer json = {0};
    store_begin_read(store);
    bool found = orphans_read(store, settings->operands.count ? settings->operands.items[0] : NULL,
                              listing->oldest ? ORPHANS_OLDEST_FIRST : ORPHANS_MOST_FIRST,
                              (size_t)listing->limit, &groups, error);
    if (found && settings->json)
        orphans_write_json(store, &groups, (size_t)listing->keys, &json);
    found = db_commit(&store->db, error) && found;
    if (found && settings->json)
        terminal_print_json(buffer_slice(&json));
    else if (found)
        print_groups(&groups);
    buffer_free(&json);
    orphans_free(&groups);
    store_close(store);
}

const struct command orphans_command = {
    .name = "orphans",
    .usage = "--store DIR [TABLE]",
    .summary = "List the parents that rows are waiting for",
    .details =
        "A parent may be missing, or an orphan itself; `explain` says which. Tables that are\n"
        "looked up, such as products, are shown only if named.\n\n"
        "Examples:\n"
        "  iidfinder orphans --store store --oldest\n"
        "  iidfinder orphans --store store orders --json --keys 1000\n",
    .options = OPTIONS(&store_options, &orphans_options, &json_options),
    .needs_store = true,
    .most_operands = 1,
    .run = show_orphans,
};
