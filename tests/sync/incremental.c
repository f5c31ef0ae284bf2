/* However the changes were cut into syncs, local tables end as one first sync would leave them. */
#include "project.h"

enum {
    SEEDS = 6,
    ROUNDS = 25
};

static void write_entangled_project(void)
{
    PROJECT(.shared = "<global name='KIND' scope='instance'/>" DECISION("fnFirstKind",
                                                                        "SELECT global('KIND') = 0")
                DECISION("fnOtherKind", "SELECT global('KIND') <> 0") FUNCTION(
                    "enrichment", "fnSums",
                    "DELETE FROM sums; INSERT INTO sums SELECT (SELECT count(*) FROM line),"
                    " (SELECT total(a) FROM merged), (SELECT total(b) FROM chosen)"),
            .customer = "<column name='kind'/><set global='KIND'>SELECT kind FROM "
                        "customer</set>" ENRICHMENT("fnSums"),
            .orders = "<column name='total'/>",
            .rest = LOCAL("sums", "", "")
                LOCAL("merged", "key='id'",
                      POPULATION("", "SELECT id, total AS a FROM orders")
                          POPULATION("", "SELECT id, 'noted' AS b FROM note")
                              POPULATION("", "SELECT id, order_id AS a FROM line"))
                    LOCAL("split", "key='id'",
                          POPULATION("mode='insert'",
                                     "SELECT id, total AS a FROM orders WHERE total < 2")
                              POPULATION("mode='insert'",
                                         "SELECT id, total AS b FROM orders WHERE total >= 2"))
                        LOCAL("chosen", "key='id'",
                              POPULATION("decision='fnFirstKind' whenRefused='remove'",
                                         "SELECT id, a FROM merged")
                                  POPULATION("decision='fnOtherKind' whenRefused='remove'",
                                             "SELECT id, total AS b FROM orders")));
}

static void send_random_change(void)
{
    static const char *const tables[] = {"customer", "orders", "note", "line"};
    int table = random_below(COUNT_OF(tables));
    int id = random_below(table ? 4 : 2);
    int value = random_below(4);
    const char *rows[] = {
        format("id:%d, kind:%d", id, value % 2),
        format("id:%d, customer_id:%d, total:%d", id, random_below(2), value),
        format("id:%d, customer_id:%d", id, value % 2),
        format("id:%d, order_id:%d", id, value),
    };
    if (random_below(5))
        INSERT(tables[table], rows[table]);
    else
        DELETE(tables[table], rows[table]);
}

TEST(many_syncs_give_what_one_gives)
{
    write_entangled_project();
    for (int seed = 1; seed <= SEEDS; seed++) {
        random_seed((uint64_t)seed);
        write_file("all.jsonl", "");
        for (int round = 0; round < ROUNDS; round++) {
            for (int count = 1 + random_below(4); count > 0; count--)
                send_random_change();
            append_file("all.jsonl", read_file(write_capture("round.jsonl"), NULL));
            IIDFINDER(EXIT_DONE, "replay", ON_STORE, "round.jsonl");
            const char *fresh = format("fresh-%d-%d", seed, round);
            IIDFINDER(EXIT_DONE, "replay", "--staging=staging.xml", "--store", fresh,
                      "--sync-mode=off", "all.jsonl");
            IIDFINDER(EXIT_DONE, "sync", "--store", fresh, "Customer", "--all");
            expect_same_lines(fresh, dump_lines(),
                              split(IIDFINDER(EXIT_DONE, "dump", "--store", fresh).output, "\n"));
        }
        discard_store();
    }
}
