/* Random histories, read in a random order and cut at random points. At each cut the store must
 * hold what the newest change read for each key gives.
 *
 * IIDFINDER_TEST_SEEDS=FIRST-LAST picks the seeds. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

enum {
    CHANGES = 240,
    SNAPSHOT_ROWS = 20,
    CUTS = 4,
    PARTITIONS = 3,
    MAX_RESEND = 12,
    /* A Debezium key change is three messages; the rest is room for those sent again. */
    MAX_MESSAGES = 6 * CHANGES,
};

typedef enum {
    DEBEZIUM_FULL_IDENTITY,
    DEBEZIUM_DEFAULT_IDENTITY,
    GOLDENGATE_COMPRESSED,
} wire;

/* A record and what it means. With neither image it is a truncate, or a tombstone. */
typedef struct {
    record encoded;
    int source;
    long at;
    row before, after;
} message;

typedef struct {
    wire wire;
    database data;
    message log[MAX_MESSAGES];
    bool read[MAX_MESSAGES];
    int count;
} history;

static const row no_row;

static const char *members(const row *values, int count, const row *unless_as_in)
{
    const char *text = "";
    for (int column = 0; column < count; column++) {
        int value = values->values[column];
        if (!unless_as_in || value != unless_as_in->values[column])
            text = format("%s,%s:%s", text, column_names[column],
                          value == NULL_VALUE ? "null" : format("%d", value));
    }
    return *text ? text + 1 : text;
}

static const char *image(const row *values, int count)
{
    return values->present ? members(values, count, NULL) : NULL;
}

static void append(history *past, message meaning, change wording)
{
    wording.table = format("t%d", meaning.source);
    wording.at = 1000 + meaning.at;
    wording.second = 1 + meaning.at / 5;
    meaning.encoded = encode_change(wording);
    past->log[past->count++] = meaning;
}

static char operation(const message *meaning)
{
    if (!meaning->after.present)
        return meaning->before.present ? 'd' : 't';
    if (meaning->before.present)
        return 'u';
    return meaning->at == 0 ? 'r' : 'c';
}

static void log_goldengate(history *past, message meaning)
{
    int width = key_width(meaning.source);
    change wording = {operation(&meaning), .goldengate = true,
                      .before = image(&meaning.before, width),
                      .after = image(&meaning.after, COLUMNS)};
    if (wording.op == 'u') {
        /* The key is always sent, so make it differ from every value. */
        row unsent = meaning.before;
        for (int column = 0; column < width; column++)
            unsent.values[column] = VALUES;
        wording.after = members(&meaning.after, COLUMNS, &unsent);
    }
    append(past, meaning, wording);
}

static void log_debezium(history *past, message meaning, change wording)
{
    const row *keyed = meaning.after.present ? &meaning.after : &meaning.before;
    wording.op = operation(&meaning);
    wording.key = image(keyed, key_width(meaning.source));
    wording.partition = keyed->present ? key_of(meaning.source, keyed) % PARTITIONS : 0;
    wording.before = image(&meaning.before, COLUMNS);
    wording.after = image(&meaning.after, COLUMNS);
    if (past->wire == DEBEZIUM_DEFAULT_IDENTITY) {
        row zeros = {.present = wording.op == 'd'};
        memcpy(zeros.values, keyed->values, (size_t)key_width(meaning.source) * sizeof(int));
        wording.before = image(&zeros, COLUMNS);
        if (wording.op == 'u' && meaning.before.values[NOTE] == meaning.after.values[NOTE])
            wording.after = format("%s,note:" UNAVAILABLE, image(&meaning.after, NOTE));
    }
    append(past, meaning, wording);
    if (wording.op == 'd')
        append(past, (message){.source = meaning.source},
               (change){.key = wording.key, .partition = wording.partition});
}

static void log_change(history *past, message meaning)
{
    int source = meaning.source, width = key_width(source);
    if (past->wire == GOLDENGATE_COMPRESSED) {
        log_goldengate(past, meaning);
    } else if (operation(&meaning) == 'u' &&
               key_of(source, &meaning.before) != key_of(source, &meaning.after)) {
        message delete_half = meaning, insert_half = meaning;
        delete_half.after = insert_half.before = no_row;
        log_debezium(past, delete_half, (change){.new_key = image(&meaning.after, width)});
        log_debezium(past, insert_half, (change){.old_key = image(&meaning.before, width)});
    } else {
        log_debezium(past, meaning, (change){0});
    }
}

static void apply(database *data, const message *meaning)
{
    row *rows = data->rows[meaning->source];
    if (meaning->before.present)
        rows[key_of(meaning->source, &meaning->before)] = no_row;
    if (meaning->after.present)
        rows[key_of(meaning->source, &meaning->after)] = meaning->after;
    if (operation(meaning) == 't' && meaning->encoded.key == NULL)
        memset(rows, 0, KEYS * sizeof *rows);
}

static int random_value(int source, int column)
{
    bool nullable = column >= key_width(source);
    return nullable && random_below(8) == 0 ? NULL_VALUE : random_below(VALUES);
}

/* False if the dice chose a change that the source would reject. */
static bool choose_change(const database *data, message *meaning)
{
    int source = meaning->source = random_below(SOURCE_TABLES);
    row fresh = {.present = true};
    for (int column = 0; column < COLUMNS; column++)
        fresh.values[column] = random_value(source, column);
    meaning->before = data->rows[source][key_of(source, &fresh)];
    meaning->after = fresh;
    if (meaning->at == 0)
        return !meaning->before.present;

    int roll = random_below(100);
    if (roll < 2) {
        meaning->before = meaning->after = no_row;
    } else if (meaning->before.present && roll < 22) {
        meaning->after = no_row;
    } else if (meaning->before.present) {
        meaning->after = meaning->before;
        for (int i = 0; i < 2; i++) {
            int column = random_below(COLUMNS);
            meaning->after.values[column] = random_value(source, column);
        }
        int key = key_of(source, &meaning->after);
        return key == key_of(source, &fresh) || !data->rows[source][key].present;
    }
    return true;
}

/* Until the truncate's partition is read, a Debezium key change onto a truncated row looks like
 * `SET n = n + 1`, so the newest change of each key does not tell what the store holds. */
static bool lands_on_a_truncated_row(const history *past, const message *meaning)
{
    int source = meaning->source, key = key_of(source, &meaning->after);
    if (past->wire == GOLDENGATE_COMPRESSED || operation(meaning) != 'u' ||
        key == key_of(source, &meaning->before))
        return false;
    const message *newest = NULL;
    for (const message *sent = past->log; sent < past->log + past->count; sent++) {
        const row *keyed = sent->after.present ? &sent->after : &sent->before;
        if (sent->source == source && keyed->present && key_of(source, keyed) == key &&
            (!newest || sent->at >= newest->at))
            newest = sent;
    }
    return newest && newest->after.present;
}

static void make_history(history *past)
{
    int first_message[CHANGES];
    for (int index = 0, resend_floor = SNAPSHOT_ROWS; index < CHANGES; index++) {
        message meaning = {.at = index < SNAPSHOT_ROWS ? 0 : index};
        while (!choose_change(&past->data, &meaning) || lands_on_a_truncated_row(past, &meaning)) {
        }
        apply(&past->data, &meaning);
        first_message[index] = past->count;
        log_change(past, meaning);

        /* A restarted connector sends its last changes again. */
        int from = index - random_below(MAX_RESEND);
        if (random_below(20) == 0 && from >= resend_floor) {
            for (int i = first_message[from], end = past->count; i < end; i++)
                past->log[past->count++] = past->log[i];
            resend_floor = index + 1;
        }
    }
}

/* Queues the next messages of a random partition; returns how many. */
static int read_some(history *past, int limit)
{
    const message *chosen = &past->log[random_below(past->count)];
    int wanted = random_below(4) == 0 ? limit : 1, count = 0;
    for (int i = 0; i < past->count && count < wanted; i++) {
        const message *next = &past->log[i];
        if (!past->read[i] && next->source == chosen->source &&
            next->encoded.partition == chosen->encoded.partition) {
            send_record(next->encoded);
            past->read[i] = true;
            count++;
        }
    }
    return count;
}

/* What has been read, applied in the source's own order. */
static database database_read(const history *past)
{
    database data = {0};
    for (long at = 0; at < CHANGES; at++)
        for (int i = 0; i < past->count; i++)
            if (past->read[i] && past->log[i].at == at)
                apply(&data, &past->log[i]);
    return data;
}

static void simulate(wire format_on_wire)
{
    history *past = at_test_end(calloc(1, sizeof *past), free);
    past->wire = format_on_wire;
    forest trees = forest_random();
    make_history(past);

    static const int batch_sizes[] = {1, 3, 17, 100000};
    database earlier = {0};
    long commit = 0;
    for (int cut = 1, read = 0; cut <= CUTS; cut++) {
        for (int goal = past->count * cut / CUTS; read < goal;)
            read += read_some(past, goal - read);
        const char *batch = format("--batch-messages=%d", batch_sizes[random_below(4)]);
        expect_exit(replay_with(WORDS(batch)), EXIT_DONE);
        database now = database_read(past);
        model_check(&trees, &now, &earlier, commit);
        earlier = now;
        commit = integer_member(store_status(), "commit");
    }
    model_check(&trees, &past->data, &earlier, commit);
    discard_store();
    forget_topics();
}

static void simulate_seeds(wire format_on_wire)
{
    const char *range = getenv("IIDFINDER_TEST_SEEDS");
    char *rest = NULL;
    long first = strtol(range ? range : "1-12", &rest, 10);
    long last = *rest == '-' ? strtol(rest + 1, NULL, 10) : first;
    assert_true(first <= last);
    for (long seed = first; seed <= last; seed++) {
        printf("seed %ld\n", seed);
        random_seed(3 * (uint64_t)seed + format_on_wire);
        simulate(format_on_wire);
    }
}

TEST(debezium_with_whole_rows)
{
    simulate_seeds(DEBEZIUM_FULL_IDENTITY);
}

TEST(debezium_with_default_replica_identity)
{
    simulate_seeds(DEBEZIUM_DEFAULT_IDENTITY);
}

TEST(goldengate_with_compressed_updates)
{
    simulate_seeds(GOLDENGATE_COMPRESSED);
}
