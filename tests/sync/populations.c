/* Modes of populations, and how several share a table. */
#include "project.h"

#define TOTALS(attributes) POPULATION(attributes, "SELECT id, total AS a FROM orders")

static void replace_order(void)
{
    INSERT("orders", "id:12, customer_id:1, total:1");
    replay_customers();
    DELETE("orders", "id:12");
    UPDATE("orders", "id:10, total:6");
    REPLAY("--sync-mode=off");
    replay();
}

TEST(by_default_its_rows_are_replaced)
{
    PROJECT(.shared = FUNCTION("root", "fn", "SELECT total AS A, id FROM orders"),
            .rest = LOCAL("inline", "", TOTALS(""))
                LOCAL("rooted", "key='id'", "<population function='fn'/>"));
    replace_order();
    EXPECT_ROWS("inline", "id a", "1: 10 6", "2: 20 7");
    EXPECT_ROWS("rooted", "id a", "1: 10 6", "2: 20 7");
}

TEST(delete_off_keeps_them)
{
    PROJECT(.rest = LOCAL("added", "", TOTALS("delete='off'"))
                LOCAL("merged", "key='id'", TOTALS("delete='off'")));
    replace_order();
    EXPECT_ROWS("added", "id a", "1: 10 5", "1: 12 1", "1: 10 6", "2: 20 7");
    EXPECT_ROWS("merged", "id a", "1: 10 6", "1: 12 1", "2: 20 7");
}

TEST(non_updated_keeps_the_other_columns_of_rows_that_stay)
{
    PROJECT(.shared = FUNCTION(
                "enrichment", "fn",
                "UPDATE kept SET b = a WHERE b IS NULL; UPDATE fresh SET b = a WHERE b IS NULL"),
            .customer = ENRICHMENT("fn"),
            .rest = LOCAL("kept", "key='id'", TOTALS("delete='non-updated'"))
                LOCAL("fresh", "key='id'", TOTALS("delete='all'")));
    replace_order();
    EXPECT_ROWS("kept", "id a b", "1: 10 6 5", "2: 20 7 7");
    EXPECT_ROWS("fresh", "id a b", "1: 10 6 6", "2: 20 7 7");
}

TEST(update_and_delete_match_by_key_and_follow_the_populations_before_them)
{
    PROJECT(.rest = LOCAL(
                "t", "key='id'",
                TOTALS("") POPULATION("mode='update'",
                                      "VALUES (0); SELECT 'x' AS b, 10 AS id UNION SELECT 'y', 99")
                    POPULATION("mode='delete'", "SELECT 20 AS id")));
    replace_order();
    EXPECT_ROWS("t", "id a b", "1: 10 6 'x'");
}

TEST(insert_of_a_key_twice_or_of_a_null_key_fails)
{
    PROJECT(.rest = LOCAL("t", "key='id'",
                          POPULATION("name='p' mode='insert'",
                                     "SELECT nullif(iid(), 2) AS id FROM (VALUES (1), (2))")));
    replay_customers();
    expect_state("1", "failed", "population t.p: UNIQUE");
    expect_state("2", "failed", "NOT NULL");
}

TEST(each_population_is_due_by_what_it_reads_and_deletes_only_its_own_rows)
{
    PROJECT(.shared = FUNCTION("trigger", "fn", "INSERT INTO t (a) VALUES ('trigger')"),
            .customer = "<trigger function='fn'/>",
            .rest = LOCAL("t", "",
                          POPULATION("", "SELECT kind AS a FROM customer WHERE log('root')")
                              TOTALS("")));
    replay_customers();
    DELETE("orders", "id:10");
    expect_number("runs", count_occurrences(REPLAY(NULL).errors, "root"), 0);
    EXPECT_ROWS("t", "a", "1: 'trigger'", "1: 'private'", "2: 'trigger'", "2: 'business'", "2: 7");
}

TEST(rows_go_when_the_decision_turns_to_no_only_if_asked)
{
    PROJECT(.shared = DECISION("fnPrivate", "SELECT kind = 'private' FROM customer"),
            .lu = "decision='fnPrivate'",
            .rest =
                LOCAL("kept", "", TOTALS("")) LOCAL("removed", "", TOTALS("whenRefused='remove'")));
    replay_customers();
    UPDATE("customer", "id:1, kind:'business'");
    UPDATE("customer", "id:2, kind:'private'");
    replay();
    EXPECT_ROWS("kept", "id", "1: 10", "2: 20");
    EXPECT_ROWS("removed", "id", "2: 20");
}

#define PAID_THEN_OPEN(attributes)                                                                 \
    POPULATION(attributes, "SELECT id, 'paid' AS a FROM orders WHERE status = 'paid'")             \
    POPULATION(attributes, "SELECT id, 'open' AS b FROM orders WHERE status = 'open'")

TEST(key_can_pass_to_an_earlier_population)
{
    PROJECT(.rest = LOCAL("inserted", "key='id'", PAID_THEN_OPEN("mode='insert'"))
                LOCAL("upserted", "key='id'", PAID_THEN_OPEN("")));
    replay_customers();
    UPDATE("orders", "id:10, status:'paid'");
    replay();
    expect_state("1", "current", NULL);
    EXPECT_ROWS("inserted", "id a b", "1: 10 'paid' null", "2: 20 null 'open'");
    EXPECT_ROWS("upserted", "id a b", "1: 10 'paid' null", "2: 20 null 'open'");
}

TEST(key_that_two_populations_insert_fails_whichever_has_it_first)
{
    PROJECT(.rest =
                LOCAL("t", "key='id'",
                      POPULATION("mode='insert'", "SELECT id FROM note") TOTALS("mode='insert'")));
    replay_customers();
    INSERT("note", "id:10, customer_id:1");
    replay();
    expect_state("1", "failed", "UNIQUE");
}

TEST(row_that_two_populations_write_keeps_what_each_gives)
{
    PROJECT(.rest = LOCAL("t", "key='id'",
                          TOTALS("") POPULATION("", "SELECT id, words AS b FROM note")));
    INSERT("note", "id:10, customer_id:1, words:'first'");
    replay_customers();
    UPDATE("note", "id:10, words:'second'");
    replay();
    EXPECT_ROWS("t", "id a b", "1: 10 5 'second'", "2: 20 7 null");
    UPDATE("orders", "id:10, total:6");
    replay();
    EXPECT_ROWS("t", "id a b", "1: 10 6 'second'", "2: 20 7 null");
    DELETE("note", "id:10");
    replay();
    EXPECT_ROWS("t", "id a b", "1: 10 6 null", "2: 20 7 null");
}

TEST(rows_of_a_renamed_population_do_not_linger)
{
    PROJECT(.rest = LOCAL("t", "", TOTALS("name='old'")));
    replay_customers();
    PROJECT(.rest = LOCAL("t", "", TOTALS("name='new'")));
    replay();
    EXPECT_ROWS("t", "id", "1: 10", "2: 20");
}

TEST(key_passes_cleanly_between_populations_that_decisions_choose)
{
    PROJECT(.shared = DECISION("fnBusiness", "SELECT kind = 'business' FROM customer")
                DECISION("fnPrivate", "SELECT kind = 'private' FROM customer"),
            .rest = LOCAL("t", "key='id'",
                          TOTALS("decision='fnBusiness' whenRefused='remove'")
                              POPULATION("decision='fnPrivate' whenRefused='remove'",
                                         "SELECT id, total AS b FROM orders")));
    replay_customers();
    UPDATE("customer", "id:1, kind:'business'");
    UPDATE("customer", "id:2, kind:'private'");
    replay();
    EXPECT_ROWS("t", "id a b", "1: 10 5 null", "2: 20 null 7");
}
