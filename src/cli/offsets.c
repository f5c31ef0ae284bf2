#include "base/json_write.h"
#include "base/log.h"
#include "base/number.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "cli/writer.h"
#include "history/reset.h"
#include "input/kafka_survey.h"
#include "input/until.h"
#include "query/status.h"
#include "store/ledger.h"

#include <inttypes.h>

/* ---- show ---- */

static void add_partition(const struct staging *staging, const struct partition *partition,
                          struct buffer *out)
{
    json_write_comma(out);
    buffer_add_byte(out, '{');
    json_write_text_member(out, "topic", partition->topic);
    json_write_integer_member(out, "partition", partition->number);
    json_write_integer_member(out, "offset", partition_next(partition));
    if (status_lag(partition) >= 0)
        json_write_integer_member(out, "lag", status_lag(partition));
    buffer_add_text(out, ",\"applied\":[");
    LIST_EACH (range, partition->ranges) {
        if (range->first == range->next)
            continue;
        json_write_comma(out);
        buffer_format(out, "[%" PRId64 ",%" PRId64 "]", range->first, range->next - 1);
    }
    buffer_add_text(out, "],\"backfills\":[");
    LIST_EACH (backfill, partition->backfills) {
        json_write_comma(out);
        buffer_add_byte(out, '{');
        json_write_text_member(out, "source", staging->sources.items[backfill->source]->pattern);
        json_write_integer_member(out, "offset", backfill->next);
        buffer_add_byte(out, '}');
    }
    buffer_add_text(out, "]}");
}

static void print_partition(const struct staging *staging, const struct partition *partition,
                            struct buffer *line)
{
    buffer_format(line, "%s[%" PRId32 "]: next offset %" PRId64, partition->topic,
                  partition->number, partition_next(partition));
    if (status_lag(partition) >= 0)
        buffer_format(line, ", lag %s", terminal_number(status_lag(partition)).text);
    if (partition->ranges.items[0].first > 0)
        buffer_format(line, ", read from %" PRId64, partition->ranges.items[0].first);
    if (partition->ranges.count > 1)
        buffer_format(line, ", with %zu hole%s", partition->ranges.count - 1,
                      terminal_plural((int64_t)partition->ranges.count - 1));
    terminal_print_line(line);
    LIST_EACH (backfill, partition->backfills) {
        buffer_add_text(line, "  back-filling ");
        history_name_tables(staging->sources.items[backfill->source], line);
        buffer_format(line, " from offset %" PRId64, backfill->next);
        terminal_print_line(line);
    }
}

static void show_all(const struct store_status *status, bool as_json)
{
    struct buffer out = {0};
    buffer_add_text(&out, as_json ? "{\"partitions\":[" : "");
    LIST_EACH (partition, status->offsets.partitions)
        if (partition_next(*partition) != NO_OFFSET)
            (as_json ? add_partition : print_partition)(status->staging, *partition, &out);
    LIST_EACH (source, status->staging->sources)
        if (!as_json && history_describe(*source, &status->histories[(*source)->id], &out))
            terminal_print_line(&out);
    if (as_json) {
        buffer_add_byte(&out, ']');
        history_write_json(status->staging, status->histories, &out);
        buffer_add_byte(&out, '}');
        terminal_print_json(buffer_slice(&out));
    }
    buffer_free(&out);
}

static void show(const struct settings *settings, struct error *error)
{
    struct store *store = store_open_reader(settings->store, error);
    struct store_status status = {0};
    if (store && status_read(store, &status, error))
        show_all(&status, settings->json);
    status_free(&status);
    store_close(store);
}

/* ---- reset ---- */

struct target {
    enum {
        TO_NOWHERE,
        TO_EARLIEST,
        TO_LATEST,
        TO_PLACE,
    } kind;
    struct until place;
};

struct reset_settings {
    struct target to;
    const char *table;
    bool dry_run;
};

static const char *parse_target(const char *text, void *result, struct arena *arena)
{
    (void)arena;
    struct target *target = result;
    target->kind = strcasecmp(text, "earliest") == 0 ? TO_EARLIEST
                   : strcasecmp(text, "latest") == 0 ? TO_LATEST
                                                     : TO_PLACE;
    return target->kind != TO_PLACE || until_parse(text, &target->place)
               ? NULL
               : "earliest, latest, " UNTIL_FORM;
}

#define OWN(member) offsetof(struct reset_settings, member)

static const struct option_set reset_options = {
    OPTION_SET({"to", "PLACE", OPTION_CUSTOM, OWN(to),
                .help = "earliest, latest, an offset or a time", .parse = parse_target},
               {"table", "NAME", OPTION_TEXT, OWN(table), .help = "move only this table"},
               {"dry-run", NULL, OPTION_SWITCH, OWN(dry_run),
                .help = "show the moves, and change nothing"}),
    .size = sizeof(struct reset_settings)};

static const struct option_set skip_options = {
    OPTION_SET({"accept-gap", NULL, OPTION_SWITCH, SETTING(kafka.accept_gap),
                .help = "allow a move forward, which does without messages"})};

/* A topic, and one of its partitions or all (-1). */
struct choice {
    const char *topic;
    int64_t partition;
    bool is_found;
};

struct resetter {
    const struct settings *settings;
    const struct reset_settings *options;
    struct store *store;
    const struct source *only;
    struct catalog catalog;
    struct offsets offsets;
    LIST(struct choice) choices;
    struct extents extents;
    struct moves moves;
    struct arena arena;
};

static bool read_choices(struct resetter *resetter, struct error *error)
{
    LIST_EACH (operand, resetter->settings->operands) {
        struct slice topic = {*operand, strcspn(*operand, ":")};
        struct choice choice = {arena_copy(&resetter->arena, topic).data, -1, false};
        if ((*operand)[topic.size] &&
            (!number_parse_integer(slice_of(*operand + topic.size + 1), &choice.partition) ||
             choice.partition < 0))
            return FAIL_USAGE(error, "\"%s\" should be TOPIC or TOPIC:PARTITION", *operand);
        LIST_ADD(resetter->choices, choice);
    }
    LIST_EACH (partition, resetter->offsets.partitions)
        if (!resetter->settings->operands.count &&
            (partition_backfill(*partition, resetter->only->id) ||
             history_topic_feeds(&resetter->catalog, resetter->only, (*partition)->topic)))
            LIST_ADD(resetter->choices, (struct choice){(*partition)->topic, -1, true});
    return true;
}

static bool is_by_time(const struct target *to)
{
    return to->kind == TO_PLACE && to->place.kind == UNTIL_TIME;
}

/* With no brokers, the partitions are taken to be as far as the store has read them. */
static bool find_extents(struct resetter *resetter, struct error *error)
{
    const struct target *to = &resetter->options->to;
    if (kafka_survey_is_possible(&resetter->settings->kafka)) {
        struct buffer topics = {0};
        LIST_EACH (choice, resetter->choices)
            buffer_format(&topics, "%s,", choice->topic);
        kafka_survey(&resetter->settings->kafka, buffer_text(&topics),
                     is_by_time(to) ? to->place.last : -1, &resetter->offsets, &resetter->extents,
                     error);
        buffer_free(&topics);
        return error->status == STATUS_OK;
    }
    if (is_by_time(to) || (to->kind == TO_LATEST && !resetter->only))
        return FAIL_USAGE(error, "only the brokers know which offset that is; give --brokers");
    LIST_EACH (partition, resetter->offsets.partitions)
        if (partition_next(*partition) != NO_OFFSET)
            LIST_ADD(resetter->extents.all,
                     (struct extent){*partition,
                                     to->kind == TO_PLACE ? 0 : (*partition)->ranges.items[0].first,
                                     INT64_MAX, NO_OFFSET});
    return true;
}

static bool plan_partition(struct resetter *resetter, const struct extent *extent,
                           bool is_whole_topic, struct error *error)
{
    const struct target *to = &resetter->options->to;
    const struct partition *partition = extent->partition;
    int64_t offset = to->kind == TO_EARLIEST ? extent->low
                     : to->kind == TO_LATEST ? extent->high
                     : is_by_time(to)        ? extent->at_time
                                             : to->place.last;
    if (offset < extent->low || offset > extent->high)
        return FAIL_USAGE(error,
                          "%s[%" PRId32 "] has no offset %" PRId64 ": it goes from %" PRId64
                          " to %" PRId64,
                          partition->topic, partition->number, offset, extent->low, extent->high);
    if (partition_next(partition) > extent->high)
        return FAIL(error,
                    "%s[%" PRId32
                    "] was re-created, so the store's offsets mean nothing in it; run "
                    "once with --accept-gap",
                    partition->topic, partition->number);
    return reset_plan(&resetter->moves, resetter->store, &resetter->catalog, partition,
                      resetter->only, offset, is_whole_topic && to->kind == TO_EARLIEST, error);
}

static bool plan_moves(struct resetter *resetter, struct error *error)
{
    LIST_EACH (extent, resetter->extents.all) {
        bool is_chosen = false;
        bool is_whole_topic = false;
        LIST_EACH (choice, resetter->choices) {
            if (strcmp(choice->topic, extent->partition->topic) != 0 ||
                (choice->partition >= 0 && choice->partition != extent->partition->number))
                continue;
            is_chosen = choice->is_found = true;
            is_whole_topic |= choice->partition < 0;
        }
        if (is_chosen && !plan_partition(resetter, extent, is_whole_topic, error))
            return false;
    }
    LIST_EACH (choice, resetter->choices)
        if (!choice->is_found)
            return FAIL_USAGE(
                error,
                "there is no such topic or partition as \"%s\"; see `iidfinder offsets show`",
                resetter->settings->operands.items[choice - resetter->choices.items]);
    return true;
}

/* Returns whether any of them skips messages. */
static bool print_moves(const struct resetter *resetter)
{
    struct buffer line = {0};
    bool skips = false;
    LIST_EACH (move, resetter->moves.all) {
        buffer_format(&line, "%s[%" PRId32 "]: ", move->topic, move->partition);
        if (move->to > move->from)
            buffer_format(&line, "skip offsets %" PRId64 " to %" PRId64,
                          move->from < 0 ? 0 : move->from, move->to - 1);
        else
            buffer_format(&line, "read offsets %" PRId64 " to %" PRId64 " again", move->to,
                          move->from - 1);
        if (move->source != EVERY_SOURCE) {
            buffer_add_text(&line, " for ");
            history_name_tables(resetter->store->staging->sources.items[move->source], &line);
        }
        terminal_print_line(&line);
        skips |= move->to > move->from;
    }
    buffer_free(&line);
    return skips;
}

static bool gives_up_files(const struct resetter *resetter)
{
    bool lacks = false;
    LIST_EACH (file, resetter->offsets.files)
        lacks |= resetter->only && bits_has(&file->lacking, resetter->only->id);
    return lacks && resetter->options->to.kind == TO_LATEST && !resetter->settings->operands.count;
}

static void carry_out(struct resetter *resetter, struct error *error)
{
    bool skips = print_moves(resetter) | gives_up_files(resetter);
    if (gives_up_files(resetter))
        puts("skip the files without offsets");
    fflush(stdout);
    struct buffer request = {0};
    reset_pack(&request, &resetter->moves, gives_up_files(resetter) ? resetter->only : NULL);
    if (resetter->options->dry_run || (!skips && !resetter->moves.all.count))
        log_write(LEVEL_NOTE, "nothing was changed");
    else if (skips && !resetter->settings->kafka.accept_gap)
        error_set(error, STATUS_USAGE,
                  "the store would never get the changes that are skipped, so nothing was changed; "
                  "add --accept-gap to allow it");
    else if (writer_ask_once(resetter->settings, resetter->store->staging, &reset_task,
                             buffer_slice(&request), NULL, error) &&
             skips)
        log_write(LEVEL_WARNING, "the history of those tables is now incomplete; " HISTORY_REMEDY);
    buffer_free(&request);
}

static void reset(const struct settings *settings, struct error *error)
{
    struct resetter resetter = {.settings = settings,
                                .options = settings_of(settings, &reset_options)};
    const char *table = resetter.options->table;
    if (resetter.options->to.kind == TO_NOWHERE || (!table && !settings->operands.count)) {
        error_set(error, STATUS_USAGE, "give --to, and a topic or --table");
        return;
    }
    struct store *store = resetter.store = store_open_reader(settings->store, error);
    if (store && (!table || (resetter.only = history_find_source(store->staging, table, error)))) {
        store_begin_read(store);
        store_load_catalog(store, &resetter.catalog);
        ledger_load_offsets(&store->db, &resetter.offsets);
        if (read_choices(&resetter, error) && find_extents(&resetter, error))
            plan_moves(&resetter, error);
        if (db_commit(&store->db, error) && error->status == STATUS_OK)
            carry_out(&resetter, error);
    }
    free(resetter.choices.items);
    free(resetter.extents.all.items);
    free(resetter.moves.all.items);
    catalog_free(&resetter.catalog);
    offsets_free(&resetter.offsets);
    arena_free(&resetter.arena);
    store_close(store);
}

static const struct command show_command = {
    .name = "show",
    .usage = "--store DIR [--json]",
    .summary = "Show how far each partition has been read, with back-fills and gaps",
    .details = "Lag is as of the last commit.\n\n"
               "Examples:\n"
               "  iidfinder offsets show --store store\n",
    .options = OPTIONS(&store_options, &json_options),
    .needs_store = true,
    .run = show,
};

static const struct command reset_command = {
    .name = "reset",
    .usage = "--store DIR --to PLACE [TOPIC[:PARTITION]...]",
    .summary = "Read partitions again, or skip ahead in them",
    .details =
        "It works while the consumer runs. Messages that are read again never replace newer ones.\n"
        "A skip needs --accept-gap, and marks the tables' history as incomplete.\n\n"
        "Examples:\n"
        "  iidfinder offsets reset --config iidfinder.ini --to 2026-03-01T14:30Z "
        "shop.public.orders\n"
        "  iidfinder offsets reset --config iidfinder.ini --to 1042 shop.public.orders:3 "
        "--accept-gap\n"
        "  iidfinder offsets reset --store store --table orders --to earliest\n",
    .options = OPTIONS(&store_options, &reset_options, &skip_options, &kafka_options),
    .needs_store = true,
    .most_operands = SIZE_MAX,
    .run = reset,
};

const struct command offsets_command = {
    .name = "offsets",
    .usage = "show|reset ...",
    .summary = "Show or move the store's Kafka offsets",
    .details = "",
    .subcommands = COMMANDS(&show_command, &reset_command),
};
