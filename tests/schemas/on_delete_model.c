/* A database whose foreign keys act without logging, on so few keys that they are soon used again.
 * Its topics are read in a random order, and the store must end as the database did. */
#include "scenario.h"

enum {
    TABLES = 4, /* each a child of the one before; the last by SET NULL, the others by CASCADE */
    KEYS = 5,
    PARTITIONS = 2,
    STATEMENTS = 150,
    CUTS = 4,
    SEEDS = 40,
    NO_PARENT = -1,
};

typedef struct {
    bool present;
    int parent, note;
} row;

typedef struct {
    change changes[2 * STATEMENTS];
    int count, read;
} partition_log;

typedef struct {
    row rows[TABLES][KEYS];
    partition_log logs[TABLES * PARTITIONS];
    long at;
} database;

static void write_chain(void)
{
    const char *chain = "";
    const char *each = "";
    for (int table = TABLES - 1; table >= 0; table--) {
        const char *link = format("<link column='parent' parent='id' onDelete='%s'/>",
                                  table == TABLES - 1 ? "setNull" : "cascade");
        chain = format("<table name='t%d' key='id'>%s%s</table>", table, table ? link : "", chain);
        each = format("%s<lu name='All%d'><table name='t%d' key='id'/></lu>", each, table, table);
    }
    write_staging(format("<lu name='Chain'>%s</lu>%s", chain, each));
}

static const char *parent_text(const row *values)
{
    return values->parent == NO_PARENT ? "null" : format("%d", values->parent);
}

static void log_change(database *data, char op, int table, int key, change message)
{
    const row *values = &data->rows[table][key];
    *(op == 'd' ? &message.before : &message.after) =
        format("id:%d, parent:%s, note:%d", key, parent_text(values), values->note);
    message.op = op;
    message.table = format("t%d", table);
    message.at = data->at;
    message.partition = key % PARTITIONS;
    partition_log *log = &data->logs[table * PARTITIONS + message.partition];
    log->changes[log->count++] = message;
}

static bool has_children(const database *data, int table, int key)
{
    for (int child = 0; table + 1 < TABLES && child < KEYS; child++)
        if (data->rows[table + 1][child].present && data->rows[table + 1][child].parent == key)
            return true;
    return false;
}

static void delete_silently(database *data, int table, int key)
{
    data->rows[table][key].present = false;
    for (int child = 0; table + 1 < TABLES && child < KEYS; child++) {
        row *values = &data->rows[table + 1][child];
        if (values->present && values->parent == key && table + 2 == TABLES)
            values->parent = NO_PARENT;
        else if (values->present && values->parent == key)
            delete_silently(data, table + 1, child);
    }
}

static void run_statement(database *data)
{
    int table = random_below(TABLES), key = random_below(KEYS), other = random_below(KEYS);
    row *values = &data->rows[table][key];
    int choice = random_below(8);
    data->at++;
    if (random_below(25) == 0) {
        /* With foreign keys switched off, so its children stay. */
        partition_log *log = &data->logs[table * PARTITIONS + key % PARTITIONS];
        log->changes[log->count++] = (change){.op = 't',
                                              .table = format("t%d", table),
                                              .at = data->at,
                                              .partition = key % PARTITIONS};
        for (int each = 0; each < KEYS; each++)
            data->rows[table][each].present = false;
    } else if (values->present && choice < 2) {
        log_change(data, 'd', table, key, (change){0});
        delete_silently(data, table, key);
    } else if (values->present && choice == 2) {
        if (data->rows[table][other].present || has_children(data, table, key))
            return;
        data->rows[table][other] = *values;
        log_change(data, 'd', table, key, (change){.new_key = format("id:%d", other)});
        log_change(data, 'c', table, other, (change){.old_key = format("id:%d", key)});
        values->present = false;
    } else if (table == 0 || data->rows[table - 1][other].present) {
        char op = values->present ? 'u' : 'c';
        *values = (row){true, table ? other : NO_PARENT, (int)data->at};
        log_change(data, op, table, key, (change){0});
    }
}

static void replay_in_any_order(database *data)
{
    int left = 0;
    for (int log = 0; log < TABLES * PARTITIONS; log++)
        left += data->logs[log].count;
    for (int cut = left / CUTS + 1; left > 0;) {
        partition_log *log = &data->logs[random_below(TABLES * PARTITIONS)];
        for (int run = random_below(12); run >= 0 && log->read < log->count; run--) {
            send_change(log->changes[log->read++]);
            if (--left % cut == 0)
                expect_exit(replay_with(random_below(2) ? WORDS("--batch-messages=7") : NULL),
                            EXIT_DONE);
        }
    }
}

TEST(the_store_ends_as_the_database_did)
{
    static database data;
    write_chain();
    for (int seed = 1; seed <= SEEDS; seed++) {
        random_seed((uint64_t)seed);
        data = (database){0};
        for (int statement = 0; statement < STATEMENTS; statement++)
            run_statement(&data);
        replay_in_any_order(&data);
        lines dump = dump_lines();
        for (int table = 0; table < TABLES; table++) {
            lines expected = {0};
            for (int key = 0; key < KEYS; key++)
                if (data.rows[table][key].present)
                    lines_add(&expected,
                              format("%d: %s %d", key, parent_text(&data.rows[table][key]),
                                     data.rows[table][key].note));
            expect_same_lines(format("t%d, with seed %d", table, seed),
                              project_dump(dump, format("All%d.t%d", table, table), "parent note"),
                              expected);
        }
        discard_store();
        forget_topics();
    }
}
