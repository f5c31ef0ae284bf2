#include "base/clock.h"
#include "base/log.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "cli/writer.h"
#include "history/resweep.h"
#include "input/kafka_survey.h"
#include "store/history.h"
#include "store/ledger.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    /* A consumer that is keeping up gets this long to commit what the brokers had a moment ago. */
    CATCH_UP_MS = 2000,
    LOOK_EVERY_MS = 50,
};

struct sweep_settings {
    int64_t since;
    bool dry_run, all_replayed, force;
};

#define OWN(member) offsetof(struct sweep_settings, member)

static const struct option_set sweep_options = {
    OPTION_SET({"dry-run", NULL, OPTION_SWITCH, OWN(dry_run),
                .help = "count the rows, and change nothing"},
               {"since", "COMMIT", OPTION_NUMBER, OWN(since),
                .help = "every row was sent again after that commit", .most = INT64_MAX},
               {"all-replayed", NULL, OPTION_SWITCH, OWN(all_replayed),
                .help = "in place of --brokers: files have brought all of the snapshot"},
               {"force", NULL, OPTION_SWITCH, OWN(force),
                .help = "even if more than half of a table's rows go"}),
    .size = sizeof(struct sweep_settings), .defaults = &(struct sweep_settings){.since = -1}};

/* The first partition that the store has not read as far as the extent, or NULL. */
static const struct extent *find_unread(struct store *store, const struct extents *extents)
{
    const struct extent *unread = NULL;
    struct offsets offsets = {0};
    store_begin_read(store);
    ledger_load_offsets(&store->db, &offsets);
    db_commit(&store->db, &(struct error){0}); /* a failure sticks */
    LIST_EACH (extent, extents->all) {
        const struct partition *partition = offsets_partition(
            &offsets, slice_of(extent->partition->topic), extent->partition->number);
        if (!unread && extent->high > extent->low && partition_next(partition) < extent->high)
            unread = extent;
    }
    offsets_free(&offsets);
    return unread;
}

static void list_topics(struct store *store, const struct source *source, struct offsets *offsets,
                        struct buffer *topics)
{
    struct catalog catalog;
    store_load_catalog(store, &catalog);
    ledger_load_offsets(&store->db, offsets);
    LIST_EACH (partition, offsets->partitions)
        if (history_topic_feeds(&catalog, source, (*partition)->topic))
            buffer_format(topics, "%s,", (*partition)->topic);
    catalog_free(&catalog);
}

/* A snapshot's last row says nothing of the other partitions, which may be far behind. */
static bool check_all_is_read(const struct settings *settings, struct store *store,
                              const struct source *source, struct error *error)
{
    if (!kafka_survey_is_possible(&settings->kafka))
        return FAIL_USAGE(
            error,
            "only the brokers know whether every partition of %s has been read to the "
            "snapshot's end; give --brokers, or --all-replayed if you know it",
            source->pattern);
    struct offsets offsets = {0};
    struct extents extents = {0};
    struct buffer topics = {0};
    list_topics(store, source, &offsets, &topics);
    if (kafka_survey(&settings->kafka, buffer_text(&topics), -1, &offsets, &extents, error)) {
        const struct extent *unread;
        int64_t deadline_ms = clock_steady_ms() + CATCH_UP_MS;
        while ((unread = find_unread(store, &extents)) && clock_steady_ms() < deadline_ms)
            usleep(LOOK_EVERY_MS * 1000);
        if (unread)
            error_set(error, STATUS_FAILED,
                      "%s[%" PRId32 "] has not been read to its end, at offset %" PRId64
                      ", and may have more of the snapshot; sweep once the consumer has caught up",
                      unread->partition->topic, unread->partition->number, unread->high);
        else if (extents.all.count == 0)
            error_set(error, STATUS_FAILED, "the brokers have no topic that has fed %s",
                      source->pattern);
    }
    buffer_free(&topics);
    free(extents.all.items);
    offsets_free(&offsets);
    return error->status == STATUS_OK;
}

/* The store is looked at before the brokers, so that their ends lie after the snapshot's; and again
 * afterwards, for what it has read meanwhile. */
static bool plan_sweep(const struct settings *settings, struct store *store,
                       const struct source *source, struct resweep *plan, struct error *error)
{
    const struct sweep_settings *own = settings_of(settings, &sweep_options);
    store_begin_read(store);
    resweep_plan(plan, store, source, own->since, error);
    if (!db_commit(&store->db, error) || error->status != STATUS_OK ||
        (!plan->is_load && !own->all_replayed &&
         !check_all_is_read(settings, store, source, error)))
        return false;
    store_begin_read(store);
    int64_t going = resweep_count(plan, store);
    int64_t rows = counts_get(&store->db, COUNT_ROWS, source->id);
    if (!db_commit(&store->db, error))
        return false;
    printf("%s: %s of %s row%s not in the %s\n", source->pattern, terminal_number(going).text,
           terminal_number(rows).text, terminal_plural(rows), plan->is_load ? "load" : "snapshot");
    fflush(stdout);
    return going <= rows / 2 || own->force || own->dry_run ||
           FAIL(error,
                "that is more than half of %s, as if only a part of it was sent; nothing was "
                "removed. If the source has lost that many, add --force",
                source->pattern);
}

struct sweeps {
    LIST(struct resweep) all;
};

static void choose(const struct settings *settings, struct store *store, struct sweeps *sweeps,
                   struct error *error)
{
    struct bits chosen = {0};
    LIST_EACH (name, settings->operands) {
        const struct source *source = history_find_source(store->staging, *name, error);
        if (source)
            bits_add(&chosen, source->id);
    }
    LIST_EACH (source, store->staging->sources)
        if (settings->operands.count ? bits_has(&chosen, (*source)->id)
                                     : history_has_gaps(&store->db, (*source)->id))
            LIST_ADD(sweeps->all, (struct resweep){.source = *source});
    if (db_ok(&store->db, error) && sweeps->all.count == 0)
        error_set(error, STATUS_USAGE,
                  "no table has a gap that the store knows of; name the tables to sweep");
}

static void sweep(const struct settings *settings, struct error *error)
{
    const struct sweep_settings *own = settings_of(settings, &sweep_options);
    struct store *store = store_open_reader(settings->store, error);
    if (!store)
        return;
    struct sweeps sweeps = {0};
    choose(settings, store, &sweeps, error);
    if (own->since >= counts_get(&store->db, COUNT_COMMITS, 0))
        error_set(error, STATUS_USAGE, "--since: the store has had no commit after %" PRId64,
                  own->since);
    LIST_EACH (plan, sweeps.all)
        if (error->status == STATUS_OK)
            plan_sweep(settings, store, plan->source, plan, error);
    struct writer *writer = writer_open(settings, store->staging);
    LIST_EACH (plan, sweeps.all) {
        struct buffer request = {0};
        struct buffer answer = {0};
        resweep_pack(&request, plan, own->since);
        if (error->status == STATUS_OK && !own->dry_run &&
            writer_ask(writer, &resweep_task, buffer_slice(&request), &answer, error)) {
            struct slice packed = buffer_slice(&answer);
            int64_t removed = take_signed(&packed);
            log_write(LEVEL_NOTE, "%s: removed %s row%s", plan->source->pattern,
                      terminal_number(removed).text, terminal_plural(removed));
        }
        buffer_free(&request);
        buffer_free(&answer);
        resweep_free(plan);
    }
    writer_close(writer);
    free(sweeps.all.items);
    store_close(store);
}

const struct command sweep_command = {
    .name = "sweep",
    .usage = "--store DIR --brokers HOSTS [TABLE...]",
    .summary = "After a re-snapshot, remove the rows that the source has deleted",
    .details =
        "A snapshot sends no deletes, so after a gap:\n"
        "  1. Get the consumer going again, with `run --accept-gap`.\n"
        "  2. Have Debezium take a snapshot of the whole tables, or run `load --overwrite`.\n"
        "  3. Sweep. It refuses until all of that has been read, and works while the consumer "
        "runs.\n"
        "With no table named, it takes those that have a gap.\n\n"
        "Examples:\n"
        "  iidfinder sweep --config iidfinder.ini --dry-run\n"
        "  iidfinder sweep --config iidfinder.ini orders order_line\n",
    .options = OPTIONS(&store_options, &sweep_options, &kafka_options),
    .needs_store = true,
    .most_operands = SIZE_MAX,
    .run = sweep,
};
