#include "query/status.h"
#include "base/log.h"
#include "cli/command.h"
#include "cli/terminal.h"

enum {
    NUMBER_WIDTH = 12
};

static void print_line(struct buffer *line)
{
    buffer_text(line);
    log_make_printable(line->data);
    puts(line->data);
    line->size = 0;
}

static void add_headings(struct buffer *line, const char *const *headings)
{
    for (; *headings; headings++)
        buffer_format(line, " %*s", NUMBER_WIDTH, *headings);
}

static void add_number(struct buffer *line, int64_t number)
{
    buffer_format(line, " %*s", NUMBER_WIDTH, number < 0 ? "-" : terminal_number(number).text);
}

static int indent_of(const struct table *table)
{
    return table->parent ? 2 + indent_of(table->parent) : 2;
}

static void print_tables(const struct store_status *status, struct buffer *line)
{
    static const char *const headings[] = {"rows",  "orphans", "incomplete", "changes",
                                           "stale", "ignored", NULL};
    int width = 0;
    LIST_EACH (table, status->staging->tables) {
        int own = indent_of(*table) + (int)strlen((*table)->name);
        width = own > width ? own : width;
    }
    LIST_EACH (each, status->staging->tables) {
        const struct table *table = *each;
        const struct table_status *counts = &status->tables[table->id];
        if (!table->parent) {
            printf("\n%s: %s instance%s", table->lu->name, terminal_number(counts->instances).text,
                   terminal_plural(counts->instances));
            if (counts->duplicate_roots)
                printf("; root rows that repeat another's IID: %s",
                       terminal_number(counts->duplicate_roots).text);
            printf("\n%*s", width, "");
            add_headings(line, headings);
            print_line(line);
        }
        buffer_format(line, "%*s%-*s", indent_of(table), "", width - indent_of(table), table->name);
        const int64_t numbers[] = {counts->rows,    counts->orphans, counts->incomplete,
                                   counts->changes, counts->stale,   counts->ignored};
        for (size_t index = 0; index < COUNT_OF(numbers); index++)
            add_number(line, numbers[index]);
        print_line(line);
    }
}

static void print_partitions(const struct offsets *offsets, struct buffer *line)
{
    static const char *const headings[] = {"partition", "offset", "lag", NULL};
    int width = (int)strlen("topic");
    LIST_EACH (partition, offsets->partitions) {
        int own = (int)strlen((*partition)->topic);
        width = own > width ? own : width;
    }
    printf("\n%-*s", width, "topic");
    add_headings(line, headings);
    print_line(line);
    LIST_EACH (partition, offsets->partitions) {
        buffer_format(line, "%-*s", width, (*partition)->topic);
        add_number(line, (*partition)->number);
        add_number(line, partition_next(*partition));
        add_number(line, status_lag(*partition));
        print_line(line);
    }
}

static void print_text(const struct store_status *status, struct buffer *line)
{
    printf("commit %s: %s message%s read, %s dead letter%s\n", terminal_number(status->commit).text,
           terminal_number(status->messages).text, terminal_plural(status->messages),
           terminal_number(status->dead_letters).text, terminal_plural(status->dead_letters));
    LIST_EACH (tally, status->passed_over.all) {
        buffer_format(line, "passed over: %s (%s)", (*tally)->what,
                      terminal_number((*tally)->messages).text);
        print_line(line);
    }
    print_tables(status, line);
    if (status->offsets.partitions.count)
        print_partitions(&status->offsets, line);
}

static void show_status(const struct settings *settings, struct error *error)
{
    struct store *store = store_open_reader(settings->store, error);
    struct store_status status = {0};
    struct buffer out = {0};
    bool known = store && status_read(store, &status, error);
    if (known && settings->json) {
        status_write_json(&status, &out);
        terminal_print_json(buffer_slice(&out));
    } else if (known) {
        print_text(&status, &out);
    }
    buffer_free(&out);
    status_free(&status);
    store_close(store);
}

const struct command status_command = {
    .name = "status",
    .usage = "--store DIR [--json]",
    .summary = "Show a store's counts, offsets and lag",
    .details =
        "Rows are those in some instance, and orphans the rest. Lag is as of the last commit.\n\n"
        "Examples:\n"
        "  iidfinder status --store store\n"
        "  iidfinder status --store store --json | jq .dead_letters\n",
    .groups = TAKES_STORE | FOR_STATUS,
    .required = TAKES_STORE,
    .run = show_status,
};
