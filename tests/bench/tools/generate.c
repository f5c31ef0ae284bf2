/*
 * Writes the benchmark's stream into a folder: a shop's snapshot, then its live changes.
 *
 *   staging.xml              the Customer unit
 *   shop.public.TABLE.jsonl  one file per topic, unless --no-topics
 *   all.jsonl                the same messages in commit order, unless --no-all
 *   next.jsonl               changes that follow the stream, for a store that is restarted
 *   expected.json            each table's rows in instances, and their IID sum, at the stream's end
 */
#include "argument.h"
#include "shop.h"

#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHANGES_PER_CUSTOMER = 7,
    NEXT_CHANGES = 300000
};

static const char usage[] =
    "usage: bench_generate DIR [--customers 200000] [--seed 1] [--no-topics] [--no-all]";

static const char staging[] =
    "<staging>\n"
    "  <lu name=\"Customer\" sourceAvailable=\"false\""
    " decision=\"fnIIDFCheckExtractFromSourceInd\">\n"
    "    <table name=\"customer\" source=\"public.customer\" key=\"id\" iid=\"id\">\n"
    "      <table name=\"address\" source=\"public.address\" key=\"id\">\n"
    "        <link column=\"customer_id\" parent=\"id\"/>\n"
    "      </table>\n"
    "      <table name=\"orders\" source=\"public.orders\" key=\"id\">\n"
    "        <link column=\"customer_id\" parent=\"id\"/>\n"
    "        <table name=\"order_line\" source=\"public.order_line\" key=\"order_id line_no\""
    " stored=\"false\">\n"
    "          <link column=\"order_id\" parent=\"id\"/>\n"
    "        </table>\n"
    "        <table name=\"payment\" source=\"public.payment\" key=\"id\">\n"
    "          <link column=\"order_id\" parent=\"id\"/>\n"
    "        </table>\n"
    "      </table>\n"
    "    </table>\n"
    "  </lu>\n"
    "</staging>\n";

struct settings {
    const char *folder;
    int64_t customers, seed;
    bool topics, all;
};

/* A file that is not wanted is NULL. */
struct outputs {
    FILE *topics[TABLE_COUNT];
    FILE *all;
};

static FILE *create(const char *name)
{
    FILE *file = fopen(name, "w");
    if (!file)
        err(1, "cannot create %s", name);
    return file;
}

static void finish(FILE **file)
{
    if (*file && (ferror(*file) || fclose(*file) != 0))
        err(1, "cannot write the stream");
    *file = NULL;
}

static void write_line(FILE *file, const struct text *message)
{
    if (file && (fwrite_unlocked(message->bytes, message->length, 1, file) != 1 ||
                 fputc_unlocked('\n', file) == EOF))
        err(1, "cannot write the stream");
}

static void write_message(void *context, enum table table, const struct text *message)
{
    struct outputs *outputs = context;
    write_line(outputs->topics[table], message);
    write_line(outputs->all, message);
}

static void write_expected(int64_t messages, int64_t snapshot, const struct tally *tallies)
{
    FILE *file = create("expected.json");
    fprintf(file, "{\"messages\": %" PRId64 ", \"snapshot\": %" PRId64 ", \"tables\": {", messages,
            snapshot);
    for (int table = 0; table < TABLE_COUNT; table++)
        fprintf(file, "%s\n  \"%s\": {\"rows\": %" PRId64 ", \"iid_sum\": %" PRId64 "}",
                table ? "," : "", table_names[table], tallies[table].rows, tallies[table].iid_sum);
    fputs("\n}}\n", file);
    finish(&file);
}

static struct settings read_settings(int count, char **arguments)
{
    static const struct option options[] = {{"customers", required_argument, NULL, 'c'},
                                            {"seed", required_argument, NULL, 's'},
                                            {"no-topics", no_argument, NULL, 't'},
                                            {"no-all", no_argument, NULL, 'a'},
                                            {0}};
    struct settings settings = {.customers = 200000, .seed = 1, .topics = true, .all = true};
    for (int option; (option = getopt_long(count, arguments, "", options, NULL)) != -1;) {
        if (option == 'c')
            settings.customers = argument_number(optarg, 1);
        else if (option == 's')
            settings.seed = argument_number(optarg, 0);
        else if (option == 't')
            settings.topics = false;
        else if (option == 'a')
            settings.all = false;
        else
            errx(2, "%s", usage);
    }
    if (optind != count - 1)
        errx(2, "%s", usage);
    settings.folder = arguments[optind];
    return settings;
}

int main(int count, char **arguments)
{
    struct settings settings = read_settings(count, arguments);
    if ((mkdir(settings.folder, 0777) != 0 && errno != EEXIST) || chdir(settings.folder) != 0)
        err(1, "cannot use %s", settings.folder);
    /* It is written last, so that it marks a complete stream. */
    unlink("expected.json");

    FILE *file = create("staging.xml");
    fputs(staging, file);
    finish(&file);

    struct outputs outputs = {.all = settings.all ? create("all.jsonl") : NULL};
    for (int table = 0; settings.topics && table < TABLE_COUNT; table++) {
        char name[64];
        snprintf(name, sizeof name, TOPIC_PREFIX "%s.jsonl", table_names[table]);
        outputs.topics[table] = create(name);
    }

    struct shop *shop = shop_new((uint64_t)settings.seed, write_message, &outputs);
    shop_snapshot(shop, settings.customers);
    int64_t snapshot = shop_messages(shop);
    for (int64_t i = 0; i < CHANGES_PER_CUSTOMER * settings.customers; i++)
        shop_change(shop);
    int64_t messages = shop_messages(shop);
    struct tally tallies[TABLE_COUNT];
    shop_tally(shop, tallies);
    for (int table = 0; table < TABLE_COUNT; table++)
        finish(&outputs.topics[table]);
    finish(&outputs.all);

    outputs.all = create("next.jsonl");
    for (int i = 0; i < NEXT_CHANGES; i++)
        shop_change(shop);
    finish(&outputs.all);
    shop_free(shop);

    write_expected(messages, snapshot, tallies);
    fprintf(stderr, "%" PRId64 " messages (%" PRId64 " of them the snapshot) in %s\n", messages,
            snapshot, settings.folder);
    return 0;
}
