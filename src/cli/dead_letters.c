/* dead-letters list, show, retry and drop. */
#include "query/dead_letters.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/number.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "cli/writer.h"
#include "query/moment.h"
#include "repair/letter_tasks.h"

#include <inttypes.h>

enum {
    SHOWN_BYTES = 16 * KIB,
    PRINTED_AT_ONCE = 256 * KIB,
};

/* ---- Choosing letters ---- */

struct choice {
    const char *origin, *reason;
    int64_t older_ms, newer_ms;
};

static const struct option_set filter_options = {
    OPTION_SET({"origin", "TEXT", OPTION_TEXT, offsetof(struct choice, origin),
                .help = "only those whose topic or file has TEXT in it"},
               {"reason", "TEXT", OPTION_TEXT, offsetof(struct choice, reason),
                .help = "only those whose reason has TEXT in it"},
               {"older-than", "TIME", OPTION_DURATION, offsetof(struct choice, older_ms),
                .help = "only those kept longer ago than that, such as 7d"},
               {"newer-than", "TIME", OPTION_DURATION, offsetof(struct choice, newer_ms),
                .help = "only those kept since then"}),
    .size = sizeof(struct choice)};

static const struct option_set all_options = {
    OPTION_SET({"all", NULL, OPTION_SWITCH, .help = "every dead letter"}), .size = sizeof(bool)};

static struct letter_filter filter_of(const struct settings *settings)
{
    const struct choice *choice = settings_of(settings, &filter_options);
    int64_t now_ms = clock_wall_ms();
    return (struct letter_filter){.origin = choice->origin,
                                  .reason = choice->reason,
                                  .since_ms = choice->newer_ms ? now_ms - choice->newer_ms : 0,
                                  .before_ms = choice->older_ms ? now_ms - choice->older_ms : 0};
}

static bool read_id(const char *text, int64_t *id, struct error *error)
{
    return (number_parse_integer(slice_of(text), id) && *id > 0) ||
           FAIL_USAGE(error, "\"%s\" is not a dead letter's id; dead-letters list gives them",
                      text);
}

/* ---- list ---- */

struct listing {
    int64_t limit;
    bool by_reason;
};

static const struct option_set list_options = {
    OPTION_SET({"limit", "N", OPTION_NUMBER, offsetof(struct listing, limit),
                .help = "show at most N", .least = 1, .most = INT64_MAX},
               {"by-reason", NULL, OPTION_SWITCH, offsetof(struct listing, by_reason),
                .help = "count them for each reason, commonest first"}),
    .size = sizeof(struct listing)};

static void add_letter(struct buffer *out, const struct kept_letter *kept, bool as_json)
{
    size_t start = out->size;
    if (as_json) {
        buffer_add_byte(out, '{');
        dead_letters_write_members(out, kept);
        buffer_add_byte(out, '}');
    } else {
        buffer_format(out, "%" PRId64 "  ", kept->id);
        moment_write(out, kept->at_ms - kept->at_ms % 1000);
        buffer_format(out, "  %s  %s", kept->letter.origin, kept->letter.reason);
        log_make_printable((char *)buffer_text(out) + start);
    }
    buffer_add_byte(out, '\n');
}

/* No read is open while it prints, as a pager may keep it waiting. */
static void print_letters(struct letter_walk *walk, int64_t limit, bool as_json)
{
    struct buffer out = {0};
    while (!walk->ended && limit > 0 && !ferror(stdout)) {
        for (out.size = 0; out.size < PRINTED_AT_ONCE && limit > 0 && letter_walk_next(walk);
             limit--)
            add_letter(&out, &walk->at, as_json);
        letter_walk_pause(walk);
        fputs(buffer_text(&out), stdout);
    }
    buffer_free(&out);
}

static int commonest_first(const void *left, const void *right)
{
    const struct tally *first = *(struct tally *const *)left;
    const struct tally *second = *(struct tally *const *)right;
    return first->messages == second->messages  ? strcmp(first->what, second->what)
           : first->messages > second->messages ? -1
                                                : 1;
}

static void print_reasons(struct letter_walk *walk, int64_t limit, bool as_json)
{
    struct tallies reasons = {0};
    struct buffer line = {0};
    while (!walk->ended)
        if (letter_walk_next(walk))
            tallies_add(&reasons, walk->at.letter.reason, 1);
    if (reasons.all.items)
        qsort(reasons.all.items, reasons.all.count, sizeof(struct tally *), commonest_first);
    if ((int64_t)reasons.all.count > limit)
        reasons.all.count = (size_t)limit;
    LIST_EACH (each, reasons.all) {
        const struct tally *tally = *each;
        if (as_json)
            dead_letters_write_reason(&line, tally);
        else
            buffer_format(&line, "%11s  %s", terminal_number(tally->messages).text, tally->what);
        terminal_print_line(&line);
    }
    buffer_free(&line);
    tallies_free(&reasons);
}

static void list(const struct settings *settings, struct error *error)
{
    const struct listing *listing = settings_of(settings, &list_options);
    struct store *store = store_open_reader(settings->store, error);
    if (!store)
        return;
    struct letter_walk walk = {.db = &store->db, .filter = filter_of(settings)};
    (listing->by_reason ? print_reasons : print_letters)(
        &walk, listing->limit ? listing->limit : INT64_MAX, settings->json);
    db_ok(&store->db, error);
    store_close(store);
}

static const struct command list_command = {
    .name = "list",
    .usage = "--store DIR [--by-reason] [--json]",
    .summary = "List them, oldest first: id, time, origin and reason",
    .details = "\nExamples:\n"
               "  iidfinder dead-letters list --store store --by-reason\n"
               "  iidfinder dead-letters list --store store --origin orders --newer-than 1h\n",
    .options = OPTIONS(&store_options, &filter_options, &list_options, &json_options),
    .needs_store = true,
    .run = list,
};

/* ---- show ---- */

static const struct option_set show_options = {
    OPTION_SET(
        {"raw", NULL, OPTION_SWITCH, .help = "print only the message's value, byte for byte"}),
    .size = sizeof(bool)};

static void print_bytes(struct buffer *line, const char *label, struct slice bytes)
{
    if (!bytes.data)
        return;
    size_t size = bytes.size;
    buffer_format(line, "%-9s", label);
    for (struct slice shown = take_bytes(&bytes, SHOWN_BYTES); shown.size;) {
        unsigned byte = take_byte(&shown);
        buffer_add_byte(line, byte ? byte : '?');
    }
    if (bytes.size)
        buffer_format(line, "... (%zu bytes in all; see --raw)", size);
    terminal_print_line(line);
}

static void print_letter(const struct kept_letter *kept)
{
    const struct dead_letter *letter = &kept->letter;
    struct buffer line = {0};
    print_bytes(&line, "origin:", slice_of(letter->origin));
    buffer_add_text(&line, "kept:    ");
    moment_write(&line, kept->at_ms);
    terminal_print_line(&line);
    print_bytes(&line, "reason:", slice_of(letter->reason));
    print_bytes(&line, "headers:", letter->headers);
    print_bytes(&line, "key:", letter->key);
    print_bytes(&line, "value:", letter->value);
    if (letter->damaged)
        puts("The whole message was not kept.");
    buffer_free(&line);
}

static void show(const struct settings *settings, struct error *error)
{
    const bool *raw = settings_of(settings, &show_options);
    int64_t id;
    struct store *store = read_id(settings->operands.items[0], &id, error)
                              ? store_open_reader(settings->store, error)
                              : NULL;
    if (!store)
        return;
    struct buffer json = {0};
    struct letter_walk walk = {.db = &store->db};
    if (settings->json) {
        if (dead_letters_show(store, id, SIZE_MAX, &json, error))
            terminal_print_json(buffer_slice(&json));
    } else if (letter_walk_find(&walk, id, error)) {
        if (!*raw)
            print_letter(&walk.at);
        else if (walk.at.letter.value.data)
            fwrite(walk.at.letter.value.data, 1, walk.at.letter.value.size, stdout);
    }
    buffer_free(&json);
    store_close(store);
}

static const struct command show_command = {
    .name = "show",
    .usage = "--store DIR ID [--raw | --json]",
    .summary = "Print one, with its message",
    .details = "\nExamples:\n"
               "  iidfinder dead-letters show --store store 12\n"
               "  iidfinder dead-letters show --store store 12 --raw > message.json\n",
    .options = OPTIONS(&store_options, &show_options, &json_options),
    .needs_store = true,
    .least_operands = 1,
    .most_operands = 1,
    .run = show,
};

/* ---- retry and drop ---- */

struct changing {
    const struct task_kind *kind;
    struct letter_request request;
    struct letter_outcome outcome;
};

static bool check_choice(const struct settings *settings, struct store *store,
                         const struct letter_filter *filter, struct error *error)
{
    const bool *all = settings_of(settings, &all_options);
    bool filters = filter->origin || filter->reason || filter->since_ms || filter->before_ms;
    if ((settings->operands.count > 0) == (*all || filters))
        return FAIL_USAGE(error, "give either some ids, or a filter such as --reason, or --all");
    LIST_EACH (operand, settings->operands) {
        struct letter_walk walk = {.db = &store->db};
        int64_t id;
        bool found = read_id(*operand, &id, error) && letter_walk_find(&walk, id, error);
        letter_walk_pause(&walk);
        if (!found)
            return false;
    }
    return true;
}

static void change_range(struct writer *writer, struct changing *changing, int64_t after,
                         int64_t last, struct error *error)
{
    struct letter_filter *filter = &changing->request.filter;
    struct buffer request = {0};
    struct buffer answer = {0};
    filter->last = last;
    for (filter->after = after; filter->after < last; filter->after = changing->outcome.after) {
        request.size = answer.size = 0;
        letter_request_pack(&request, &changing->request);
        if (!writer_ask(writer, changing->kind, buffer_slice(&request), &answer, error))
            break;
        letter_outcome_add(&changing->outcome, buffer_slice(&answer));
        if (changing->outcome.ended)
            break;
    }
    buffer_free(&request);
    buffer_free(&answer);
}

/* Leaves alone any letter that comes meanwhile, which nobody has looked at. */
static bool change_letters(const struct settings *settings, struct changing *changing,
                           struct error *error)
{
    struct store *store = store_open_reader(settings->store, error);
    changing->request.filter = filter_of(settings);
    if (store && check_choice(settings, store, &changing->request.filter, error)) {
        struct writer *writer = writer_open(settings, NULL);
        if (settings->operands.count == 0)
            change_range(writer, changing, 0, counts_get(&store->db, COUNT_LETTER_IDS, 0), error);
        int64_t id;
        LIST_EACH (operand, settings->operands)
            if (!error->status && read_id(*operand, &id, error))
                change_range(writer, changing, id - 1, id, error);
        writer_close(writer);
    }

    store_close(store);
    return error->status == STATUS_OK;
}

struct retrying {
    const char *with, *topic;
    bool force;
};

static const struct option_set retry_options = {
    OPTION_SET({"with", "FILE", OPTION_PATH, offsetof(struct retrying, with),
                .help = "a corrected value for the one letter's message"},
               {"topic", "NAME", OPTION_TEXT, offsetof(struct retrying, topic),
                .help = "the topic of lines that do not name one"},
               {"force", NULL, OPTION_SWITCH, offsetof(struct retrying, force),
                .help = "even where it could bring back a deleted row"}),
    .size = sizeof(struct retrying)};

static bool read_correction(const struct settings *settings, const char *path, struct buffer *text,
                            struct slice *value, struct error *error)
{
    if (settings->operands.count != 1)
        return FAIL_USAGE(error, "--with needs exactly one id");
    const char *problem = file_read(path, MAX_LINE_BYTES, text);
    *value = slice_without_byte_order_mark(buffer_slice(text));
    if (!problem && value->size == 0)
        problem = "it is empty";
    return !problem || FAIL_USAGE(error, "%s: cannot read the message: %s", path, problem);
}

static void retry(const struct settings *settings, struct error *error)
{
    const struct retrying *retrying = settings_of(settings, &retry_options);
    struct changing changing = {&letter_retry_task,
                                .request = {.topic = retrying->topic, .force = retrying->force}};
    const struct letter_outcome *outcome = &changing.outcome;
    struct buffer text = {0};
    bool done = (!retrying->with || read_correction(settings, retrying->with, &text,
                                                    &changing.request.value, error)) &&
                change_letters(settings, &changing, error);
    buffer_free(&text);
    if (done || outcome->removed)
        log_write(LEVEL_NOTE, "applied and removed %s dead letter%s",
                  terminal_number(outcome->removed).text, terminal_plural(outcome->removed));
    if (outcome->stale)
        log_write(LEVEL_NOTE, "  skipped %s change%s to rows that have changed since",
                  terminal_number(outcome->stale).text, terminal_plural(outcome->stale));
    if (outcome->stayed)
        error_set(error, STATUS_DEAD_LETTERS, "%s still cannot be applied; the first is %s",
                  terminal_number(outcome->stayed).text, outcome->why);
}

static const struct command retry_command = {
    .name = "retry",
    .usage = "--store DIR (ID... | FILTER... | --all)",
    .summary = "Apply them again, without overwriting any newer change",
    .details =
        "A letter that is applied is removed. One that still fails stays, with its new reason, "
        "and\n"
        "the exit status is 3. A running consumer does the work, with its own staging and "
        "settings.\n\n"
        "Examples:\n"
        "  iidfinder dead-letters retry --store store --reason 'size limit' --max-message-mb 64\n"
        "  iidfinder dead-letters retry --store store 12 --with message.json\n",
    .options = OPTIONS(&staging_options, &store_options, &filter_options, &all_options,
                       &retry_options, &engine_options, &registry_options, &source_options),
    .needs_store = true,
    .most_operands = SIZE_MAX,
    .run = retry,
};

static void drop(const struct settings *settings, struct error *error)
{
    struct changing changing = {.kind = &letter_drop_task};
    if (change_letters(settings, &changing, error) || changing.outcome.removed)
        log_write(LEVEL_NOTE, "dropped %s dead letter%s",
                  terminal_number(changing.outcome.removed).text,
                  terminal_plural(changing.outcome.removed));
}

static const struct command drop_command = {
    .name = "drop",
    .usage = "--store DIR (ID... | FILTER... | --all)",
    .summary = "Remove them for good",
    .details = "\nExamples:\n"
               "  iidfinder dead-letters drop --store store 12 13\n"
               "  iidfinder dead-letters drop --store store --older-than 30d\n",
    .options = OPTIONS(&staging_options, &store_options, &filter_options, &all_options),
    .needs_store = true,
    .most_operands = SIZE_MAX,
    .run = drop,
};

const struct command dead_letters_command = {
    .name = "dead-letters",
    .usage = "COMMAND --store DIR [OPTION]...",
    .summary = "List, show, retry or drop the messages that could not be applied",
    .details = "Each works whether or not the consumer is running.\n",
    .subcommands = COMMANDS(&list_command, &show_command, &retry_command, &drop_command),
};
