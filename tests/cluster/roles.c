/* How the work is shared between a finder and its workers, and what either refuses. */
#include "source_shop.h"

#define WORKER(...) IIDFINDER(EXIT_USAGE, "worker", ON_STORE, __VA_ARGS__).errors
#define ON_FEED "--brokers", "127.0.0.1:0", "--feed", "feed"

TEST(a_finder_in_front_of_workers_extracts_and_does_not_enrich)
{
    open_source_shop();
    PROJECT(.shared = COUNTER("fn"), .orders = ENRICHMENT("fn"));
    INSERT("customer", "id:1, kind:'private'");
    REPLAY(WITH_SOURCE, "--workers");
    EXPECT_ROWS("line", "id", "1: 100", "1: 110");
    expect_runs("1", "fn", 0);
    assert_true(has_state("1", "current"));

    SYNC(EXIT_DONE, "1", "--mode", "force", WITH_SOURCE);
    expect_runs("1", "fn", 0);
    INSERT("customer", "id:2, kind:'business'");
    REPLAY(WITH_SOURCE);
    expect_runs("1", "fn", 1);
}

TEST(both_roles_refuse_a_trigger)
{
    PROJECT(.shared = FUNCTION("trigger", "fn", NOTE_RUN("fn")),
            .orders = "<trigger function='fn'/>");
    expect_contains(WORKER(ON_FEED), "has a trigger, which workers cannot run");
    send_customers();
    expect_contains(expect_exit(replay_with(WORDS("--workers")), EXIT_USAGE).errors, "[workers]");
}

TEST(a_worker_names_the_option_that_is_wrong)
{
    write_shop_staging();
    expect_contains(WORKER("--brokers", "127.0.0.1:0"), "needs --feed");
    expect_contains(WORKER("--feed", "../feed"), "a topic's name");
    expect_contains(WORKER("--feed", "feed"), "no brokers");
    expect_contains(WORKER(ON_FEED, "--advertise", "http://localhost:1"), "needs --listen");
    expect_contains(WORKER(ON_FEED, "--listen", "0", "--advertise", "localhost"), "must be a URL");
}
