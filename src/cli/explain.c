/* Puts into words what query/explain.h gives as JSON. */
#include "query/explain.h"
#include "cli/command.h"
#include "cli/terminal.h"

struct paging {
    const char *after;
    int64_t limit;
};

static const struct option_set paging_options = {
    OPTION_SET({"limit", "N", OPTION_NUMBER, offsetof(struct paging, limit),
                .help = "show at most N paths (default: 20)", .least = 1,
                .most = MAX_EXPLAINED_PATHS},
               {"after", "IID", OPTION_TEXT, offsetof(struct paging, after),
                .help = "start after that instance"}),
    .size = sizeof(struct paging)};

/* Adds `before` and a member's text, if there is such a member. */
static bool add_member(struct buffer *line, const char *before, const struct json *object,
                       const char *name)
{
    struct slice text = json_get_text(object, name);
    if (text.data)
        buffer_format(line, "%s%.*s", before, SLICE_ARGS(text));
    return text.data != NULL;
}

static void add_columns(struct buffer *line, const struct json *columns)
{
    JSON_EACH (column, columns) {
        const char *quote = column->kind == JSON_STRING ? "\"" : "";
        buffer_format(line, " %.*s=%s%.*s%s", SLICE_ARGS(column->name), quote,
                      SLICE_ARGS(column->text), quote);
    }
}

static void add_row(struct buffer *line, const char *before, const struct json *row)
{
    add_member(line, before, row, "table");
    add_columns(line, json_get(row, "key"));
}

static void add_list(struct buffer *line, const struct json *list)
{
    JSON_EACH (item, list)
        buffer_format(line, "%s%.*s", item == list + 1 ? "" : ", ", SLICE_ARGS(item->text));
}

static void print_change(struct buffer *line, const char *label, const struct json *change)
{
    if (!change)
        return;
    buffer_add_text(line, label);
    bool placed = add_member(line, " ", change, "position") ||
                  add_member(line, " no position of its own, after ", change, "after_position");
    if (!placed)
        buffer_add_text(line, " no position");
    add_member(line, " in ", change, "source");
    add_member(line, " at ", change, "time");
    add_member(line, " (commit ", change, "commit");
    add_member(line, json_get(change, "commit") ? ", partition " : " (partition ", change,
               "partition");
    if (json_get(change, "snapshot"))
        buffer_add_text(line, ", a snapshot");
    add_member(line, ", dead letter ", change, "dead_letter");
    if (json_get(change, "commit") || json_get(change, "partition"))
        buffer_add_byte(line, ')');
    terminal_print_line(line);
}

static void add_empty_link(struct buffer *line, const struct json *step, const char *what)
{
    JSON_EACH (column, json_get(step, "link")) {
        if (column->kind == JSON_NULL) {
            buffer_format(line, ", whose %.*s %s", SLICE_ARGS(column->name), what);
            return;
        }
    }
}

static void print_path(struct buffer *line, const struct json *place, const struct json *path)
{
    const struct json *steps = json_get(path, "steps");
    const struct json *parent = json_get(path, "parent");
    const struct json *last = NULL;
    JSON_EACH (step, steps) {
        add_row(line, last ? " -> " : "  ", step);
        last = step;
    }
    struct slice end = json_get_text(path, "end");
    if (slice_is(end, "instance")) {
        add_member(line, " -> ", place, "lu");
        add_member(line, " ", path, "iid");
    } else if (parent) {
        add_member(line, " waits for ", parent, "table");
        add_columns(line, json_get(parent, "columns"));
        buffer_add_text(line, json_get(parent, "deleted") ? ", which was deleted"
                                                          : ", which is not in the store");
    } else if (slice_is(end, "filtered")) {
        add_member(line, ", which fails the condition ", path, "where");
    } else {
        add_empty_link(line, last, slice_is(end, "null_link") ? "is NULL" : "has not come yet");
    }
    terminal_print_line(line);
    print_change(line, "    deleted:", json_get(parent, "deleted"));
}

static void print_verdict(struct buffer *line, const struct json *place)
{
    struct slice state = json_get_text(place, "state");
    add_row(line, "", place);
    if (slice_is(state, "member")) {
        add_member(line, " is in ", place, "lu");
        buffer_add_byte(line, ' ');
        add_list(line, json_get(place, "iids"));
        if (slice_is(json_get_text(place, "more"), "true"))
            buffer_add_text(line, " and more (see --after)");
    } else if (slice_is(state, "orphan")) {
        add_member(line, " is an orphan, in no ", place, "lu");
    } else {
        buffer_add_text(line, slice_is(state, "deleted") ? " was deleted"
                              : slice_is(state, "absent")
                                  ? " is not in the store"
                                  : " is a reference row, for all instances");
    }
    terminal_print_line(line);
}

static void print_place(struct buffer *line, const struct json *answer, const struct json *place)
{
    struct slice state = json_get_text(place, "state");
    print_verdict(line, place);
    JSON_EACH (path, json_get(place, "paths"))
        print_path(line, place, path);
    if (json_get(place, "incomplete")) {
        buffer_add_text(line, "  incomplete: no value has come for ");
        add_list(line, json_get(place, "incomplete"));
        terminal_print_line(line);
    }
    print_change(line, slice_is(state, "absent") ? "  its table was truncated:" : "  last change:",
                 json_get(place, "last_change"));
    if (slice_is(state, "absent"))
        puts("  It has not come yet, or it went longer ago than deletes are remembered.");
    if (!slice_is(state, "member") && !slice_is(json_get_text(answer, "dead_letters"), "0"))
        puts("  A dead letter may be the cause; see iidfinder dead-letters list.");
}

static void print_text(struct slice json, struct error *error)
{
    struct json_parser *parser = json_parser_new();
    struct buffer line = {0};
    const char *problem = NULL;
    const struct json *answer = json_parse(parser, json, &problem);
    if (answer)
        JSON_EACH (place, json_get(answer, "places"))
            print_place(&line, answer, place);
    else
        error_set(error, STATUS_FAILED, "cannot put the answer into words: %s; try --json",
                  problem);
    buffer_free(&line);
    json_parser_free(parser);
}

static void explain(const struct settings *settings, struct error *error)
{
    const struct paging *paging = settings_of(settings, &paging_options);
    const struct explain_request request = {
        .table = settings->operands.items[0],
        .key = (const char *const *)settings->operands.items + 1,
        .key_words = settings->operands.count - 1,
        .after = paging->after,
        .limit = paging->limit,
        .unbounded = true,
    };
    struct store *store = store_open_reader(settings->store, error);
    struct buffer json = {0};
    bool known = store && explain_write_json(store, &request, &json, error);
    store_close(store);
    if (known && settings->json)
        terminal_print_json(buffer_slice(&json));
    else if (known)
        print_text(buffer_slice(&json), error);
    buffer_free(&json);
}

const struct command explain_command = {
    .name = "explain",
    .usage = "--store DIR TABLE KEY...",
    .summary = "Say which instances a row is in and why, or what it waits for",
    .details = "TABLE is a table's name, LU.table, or its source's name. Give a composite key's "
               "values in\n"
               "the order of staging.xml, apart or joined by colons, or as COLUMN=VALUE.\n\n"
               "Examples:\n"
               "  iidfinder explain --store store orders 102\n"
               "  iidfinder explain --store store order_line 102:1 --json\n",
    .options = OPTIONS(&store_options, &json_options, &paging_options),
    .needs_store = true,
    .least_operands = 2,
    .most_operands = 1 + MAX_KEY_COLUMNS,
    .run = explain,
};
