#include "scenario.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void write_staging(const char *units)
{
    write_file("staging.xml", format("<staging>\n%s\n</staging>\n", units));
}

void write_customer_staging(const char *tables)
{
    write_staging(format("<lu name='Customer' recordAffected='true'>%s</lu>", tables));
}

void write_shop_staging(void)
{
    write_customer_staging("<table name='customer' source='public.customer' key='id'>"
                           " <table name='orders' source='public.orders' key='id'>"
                           "  <link column='customer_id' parent='id'/>"
                           "  <table name='line' source='public.line' key='id'>"
                           "   <link column='order_id' parent='id'/>"
                           "   <table name='product' source='public.product' key='id'>"
                           "    <link column='id' parent='product_id'/>"
                           "   </table>"
                           "  </table>"
                           " </table>"
                           "</table>");
}

void open_shop(void)
{
    write_shop_staging();
    INSERT("customer", "id:1");
    INSERT("customer", "id:2");
}

void discard_store(void)
{
    static int serial;
    assert_return_code(rename("store", format("discarded-store-%d", ++serial)), errno);
}

static bool batching_is(const char *mode)
{
    const char *batching = getenv("IIDFINDER_TEST_BATCHING");
    return batching && strcmp(batching, mode) == 0;
}

static outcome replay_text(const char *capture, const char *const *flags)
{
    static int serial;
    const char *path = format("capture-%d.jsonl", ++serial);
    write_file(path, capture);
    lines arguments = lines_of(WORDS("replay", ON_STORE));
    if (batching_is("single"))
        lines_add(&arguments, "--batch-messages=1");
    for (; flags && *flags; flags++)
        lines_add(&arguments, *flags);
    lines_add(&arguments, path);
    return process_finish(process_start(IIDFINDER_PROGRAM, arguments.items));
}

outcome replay_with(const char *const *flags)
{
    lines sent = take_sent();
    if (!batching_is("restart"))
        return replay_text(join(sent, "\n"), flags);

    outcome reported = {0};
    for (size_t i = 0; i < sent.count; i++) {
        outcome result = replay_text(format("%s\n", sent.items[i]), flags);
        if (result.status != EXIT_DONE && result.status != EXIT_DEAD_LETTERS)
            return result;
        if (reported.status == EXIT_DONE)
            reported = result;
    }
    return reported;
}

void replay(void)
{
    expect_exit(replay_with(NULL), EXIT_DONE);
}

void replay_with_dead_letters(long total)
{
    expect_exit(replay_with(NULL), EXIT_DEAD_LETTERS);
    expect_total("dead_letters", total);
}

static const char *show_value(const json_t *value)
{
    if (!value)
        return "null";
    if (json_is_string(value))
        return format("'%s'", json_string_value(value));
    if (!json_is_real(value))
        return json_text(value);
    double number = json_real_value(value);
    const char *brief = format("%.15g", number);
    return strtod(brief, NULL) == number ? brief : format("%.17g", number);
}

static bool names_table(const char *wanted, const char *unit, const char *table)
{
    return strcmp(wanted, table) == 0 || strcmp(wanted, format("%s.%s", unit, table)) == 0;
}

lines dump_lines(void)
{
    return split(IIDFINDER(EXIT_DONE, "dump", "--store", "store").output, "\n");
}

lines project_dump(lines dump, const char *table, const char *columns)
{
    lines names = split(columns, " "), rows = {0};
    for (size_t i = 0; i < dump.count; i++) {
        const json_t *line = parse_json(dump.items[i]), *row = json_object_get(line, "row");
        if (!names_table(table, string_member(line, "lu"), string_member(line, "table")))
            continue;
        const char *shown = format("%s:", string_member(line, "iid"));
        for (size_t c = 0; c < names.count; c++)
            shown = format("%s %s", shown, show_value(json_object_get(row, names.items[c])));
        lines_add(&rows, shown);
    }
    return rows;
}

lines dumped_rows(const char *table, const char *columns)
{
    return project_dump(dump_lines(), table, columns);
}

void expect_no_rows(const char *table)
{
    expect_same_lines(table, dumped_rows(table, "id"), (lines){0});
    /* Also proves that the table exists. */
    expect_count(table, "rows", 0);
}

json_t *get_instance(const char *unit, const char *iid)
{
    return parse_json(IIDFINDER(EXIT_DONE, "get", "--store", "store", unit, iid).output);
}

lines affected_since(long commit)
{
    const char *since = format("--since=%ld", commit);
    lines found = split(IIDFINDER(EXIT_DONE, "affected", "--store", "store", since).output, "\n");
    for (size_t i = 0; i < found.count; i++) {
        const json_t *line = parse_json(found.items[i]);
        found.items[i] = format("%s.%s %s", string_member(line, "lu"), string_member(line, "table"),
                                string_member(line, "iid"));
    }
    return found;
}

static outcome ask_status(void)
{
    return process_finish(START_IIDFINDER("status", "--store", "store", "--json"));
}

json_t *store_status(void)
{
    return parse_json(expect_exit(ask_status(), EXIT_DONE).output);
}

long messages_committed(void)
{
    outcome result = ask_status();
    return result.status == EXIT_DONE ? integer_member(parse_json(result.output), "messages") : 0;
}

json_t *table_status(const json_t *status, const char *table)
{
    const json_t *units = json_object_get(status, "lus");
    for (size_t u = 0; u < json_array_size(units); u++) {
        const json_t *unit = json_array_get(units, u), *tables = json_object_get(unit, "tables");
        for (size_t t = 0; t < json_array_size(tables); t++) {
            json_t *entry = json_array_get(tables, t);
            if (names_table(table, string_member(unit, "name"), string_member(entry, "name")))
                return entry;
        }
    }
    fail_with("no table %s in %s", table, json_text(status));
}

void expect_total(const char *counter, long expected)
{
    expect_number(counter, integer_member(store_status(), counter), expected);
}

void expect_count(const char *table, const char *counter, long expected)
{
    long actual = integer_member(table_status(store_status(), table), counter);
    expect_number(format("%s of %s", counter, table), actual, expected);
}

char *query(const char *sql)
{
    process *client = process_start("sqlite3", WORDS("-init", "/dev/null", "store/store.db", sql));
    const char *output = expect_exit(process_finish(client), EXIT_DONE).output;
    return format("%.*s", *output ? (int)strlen(output) - 1 : 0, output);
}

bool store_files_contain(const char *text)
{
    glob_t files;
    assert_int_equal(glob("store/store.db*", 0, NULL, &files), 0);
    bool found = false;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        size_t size = 0;
        const char *bytes = read_file(files.gl_pathv[i], &size);
        found |= memmem(bytes, size, text, strlen(text)) != NULL;
    }
    globfree(&files);
    return found;
}
