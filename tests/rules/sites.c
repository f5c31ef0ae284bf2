/* A hub and two sites on the Apache Kafka that scripts/kafka has started in IIDFINDER_TEST_KAFKA.
 * The sender's patch renames orders.customer_id to client_id, and adds the table note. */
#include <signal.h>
#include <string.h>

#include "broker.h"
#include "feeding.h"

#define SCHEMA .schema = "patched"
#define HUB(...) RULES(EXIT_DONE, __VA_ARGS__, "--config", "hub.ini")
#define RUN(site) IIDFINDER(EXIT_DONE, "run", "--config", format("%s.ini", site), "--until-end")

static void write_site_staging(const char *site, bool is_patched)
{
    write_customer_staging(format("<table name='customer' source='patched.customer' key='id'>"
                                  " <table name='orders' source='patched.orders' key='id'>"
                                  "  <link column='%s' parent='id'/>%s"
                                  " </table>"
                                  "</table>",
                                  is_patched ? "client_id" : "customer_id",
                                  is_patched ? "<table name='note' source='patched.note' key='id'>"
                                               "<link column='order_id' parent='id'/></table>"
                                             : ""));
    write_file(format("%s.xml", site), read_file("staging.xml", NULL));
}

static void open_hub_and_sites(const char *brokers)
{
    const char *hub = format("brokers = %s\nrules-topic = patched.rules\n", brokers);
    const char *topics = "";
    for (const char *const *table = WORDS("customer", "orders", "note"); *table; table++)
        topics = format("%s %s", topics, create_topic(brokers, "patched", *table, 2));
    write_file("hub.ini", hub);
    for (const char *const *site = WORDS("east", "west"); *site; site++) {
        write_site_staging(*site, false);
        write_file(format("%s.ini", *site),
                   format("%ssite = %s\ngroup = %s\nstore = %s\nstaging = %s.xml\ntopics =%s\n",
                          hub, *site, *site, *site, *site, topics));
        RULES(EXIT_DONE, "register", "--config", format("%s.ini", *site));
    }
}

/* An order reads "IID: id customer_id client_id", and a note "IID: id". */
static void expect_site(const char *site, const char *orders, const char *notes)
{
    lines dump = split(IIDFINDER(EXIT_DONE, "dump", "--store", site).output, "\n");
    expect_same_lines(site, project_dump(dump, "customer", "id"), lines_of(WORDS("1: 1", "2: 2")));
    expect_same_lines(site, project_dump(dump, "orders", "id customer_id client_id"),
                      split(orders, ","));
    expect_same_lines(site, project_dump(dump, "note", "id"), split(notes, ","));
}

static void expect_hub(const char *states)
{
    const json_t *rules = parse_json(HUB("list", "patch-42", "--json").output);
    expect_number("rules", (long)json_array_size(rules), 2);
    for (size_t i = 0; i < json_array_size(rules); i++)
        expect_json(json_object_get(json_array_get(rules, i), "sites"), states);
}

static void migrate(const char *site)
{
    write_site_staging(site, true);
    IIDFINDER(EXIT_DONE, "migrate", "--config", format("%s.ini", site), "--rename",
              "orders.customer_id=client_id");
}

static bool has_read(const char *site, long messages)
{
    outcome status = process_finish(START_IIDFINDER("status", "--store", site, "--json"));
    return status.status == EXIT_DONE &&
           integer_member(parse_json(status.output), "messages") >= messages;
}

TEST(a_hub_and_two_sites_go_through_a_rename_and_a_new_table)
{
    const char *brokers = broker_address();
    open_hub_and_sites(brokers);
    INSERT("customer", "id:1", SCHEMA);
    INSERT("customer", "id:2", SCHEMA, .partition = 1);
    INSERT("orders", "id:10, customer_id:1", SCHEMA);
    produce_sent(brokers);
    RUN("west");
    expect_site("west", "1: 10 1 null", "");

    /* West is offline from here on. East runs while the rules are made and the sender is patched.
     */
    process *east = START_IIDFINDER("run", "--config", "east.ini");
    INSERT("orders", "id:11, customer_id:2", SCHEMA, .partition = 1);
    produce_sent(brokers);
    WAIT_UNTIL(has_read("east", 4));
    expect_site("east", "1: 10 1 null,2: 11 2 null", "");
    HUB("add", "client", "group=patch-42", "table=patched.orders", "sender=shop",
        "operation=modify", "column=client_id", "to=customer_id");
    HUB("add", "notes", "group=patch-42", "table=patched.note", "operation=skip");
    HUB("add", "history", "table=patched.orders", "operation=modify", "column=customer_id",
        "to=client_id", "start=earliest", "locations=manual");
    write_file("patch-42.sh", HUB("export", "patch-42", "comment=Patch 42").output);
    expect_hub("{east:'on', west:'on'}");
    WAIT_UNTIL(strstr(RULES(EXIT_DONE, "dump", "--store", "east").output, "name=\"notes\""));

    INSERT("orders", "id:12, client_id:1", SCHEMA);
    UPDATE("orders", "id:10, client_id:2", SCHEMA);
    INSERT("note", "id:100, order_id:10", SCHEMA);
    produce_sent(brokers);
    WAIT_UNTIL(has_read("east", 7));
    expect_exit(process_stop(east, SIGTERM), EXIT_DONE);
    expect_site("east", "2: 10 2 null,2: 11 2 null,1: 12 1 null", "");
    expect_text(RULES(EXIT_DONE, "usage", "--store", "east").output,
                "client: 2 messages in shop.patched.orders[0]@1 to 2\n"
                "notes: 1 message in shop.patched.note[0]@0 to 0\n");

    /* East is patched late: with a backlog, and with no way to the hub. */
    INSERT("orders", "id:13, client_id:1", SCHEMA, .partition = 1);
    INSERT("note", "id:101, order_id:13", SCHEMA, .partition = 1);
    produce_sent(brokers);
    HUB("on", "history", "site=east", "at=earliest");
    expect_contains(
        expect_exit(run_script("patch-42.sh", WORDS("--store", "east")), EXIT_USAGE).errors,
        "Patch the site first");
    migrate("east");
    expect_exit(run_script("patch-42.sh", WORDS("--store", "east")), EXIT_DONE);
    expect_site("east", "2: 10 null 2,2: 11 null 2,1: 12 null 1", "");
    expect_hub("{east:'on', west:'on'}");
    RUN("east");
    const char *patched_orders = "2: 10 null 2,2: 11 null 2,1: 12 null 1,1: 13 null 1";
    expect_site("east", patched_orders, "2: 100,1: 101");
    expect_hub("{east:'retired', west:'on'}");
    expect_contains(HUB("list", "client").output, "comment=\"Patch 42\"");
    expect_site("west", "1: 10 1 null", "");

    /* West comes back unpatched, to a backlog in both forms, and is then patched in turn. */
    RUN("west");
    expect_site("west", "2: 10 2 null,2: 11 2 null,1: 12 1 null,1: 13 1 null", "");
    HUB("on", "history", "site=west", "at=earliest");
    migrate("west");
    expect_exit(run_script("patch-42.sh", WORDS("--config", "west.ini")), EXIT_DONE);
    expect_hub("{east:'retired', west:'retired'}");
    RULES(EXIT_USAGE, "on", "patch-42", "site=west", "--config", "hub.ini");
    UPDATE("orders", "id:13, client_id:2", SCHEMA, .partition = 1);
    produce_sent(brokers);
    patched_orders = "2: 10 null 2,2: 11 null 2,1: 12 null 1,2: 13 null 2";
    for (const char *const *site = WORDS("east", "west"); *site; site++) {
        RUN(*site);
        expect_site(*site, patched_orders, "2: 100,2: 101");
    }

    /* A new store gets the same from a capture of it all. */
    IIDFINDER(EXIT_DONE, "capture", "--config", "east.ini", "--output", "all.jsonl");
    write_file("rules.xml", HUB("dump").output);
    IIDFINDER(EXIT_DONE, "replay", "--config", "east.ini", "--store", "anew", ON_FILE, "all.jsonl");
    expect_site("anew", patched_orders, "2: 100,2: 101");
}
