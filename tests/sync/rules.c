/* What is checked when staging.xml loads. */
#include "project.h"

static void expect_refusal(project parts, const char *reason)
{
    write_project(parts);
    outcome result = process_finish(START_IIDFINDER("check", "--staging", "staging.xml"));
    expect_number(reason, result.status, EXIT_USAGE);
    expect_contains(result.errors, reason);
}

#define REFUSED(reason, ...) expect_refusal((project){__VA_ARGS__}, reason)

static void expect_allowed_only_in(const char *sql, const char *allowed)
{
    lines types = split("regular ludb decision root enrichment trigger event job switch", " ");
    for (size_t i = 0; i < types.count; i++) {
        PROJECT(.shared = format(FUNCTION("%s", "fn", "%s"), types.items[i], sql));
        expect_number(format("%s in a function of type %s", sql, types.items[i]),
                      process_finish(START_IIDFINDER("check", "--staging", "staging.xml")).status,
                      strstr(allowed, types.items[i]) ? EXIT_DONE : EXIT_USAGE);
    }
}

TEST(each_type_has_its_rules)
{
    expect_allowed_only_in("DELETE FROM runs; SELECT 1", "enrichment trigger event job");
    expect_allowed_only_in("SELECT 1, 2", "root enrichment trigger event job");
    expect_allowed_only_in("SELECT new('id')", "regular trigger switch");
    expect_allowed_only_in("SELECT :operation", "trigger switch");
    expect_allowed_only_in("SELECT :error", "event");
    expect_allowed_only_in("SELECT :message", "switch");
    expect_allowed_only_in("SELECT skip_sync()", "regular decision root enrichment trigger job");
    expect_allowed_only_in("SELECT id FROM orders",
                           "regular ludb decision root enrichment trigger event job");
}

TEST(errors_give_the_file_and_line)
{
    REFUSED("staging.xml:4: fn: no such table: ordres",
            .shared = FUNCTION("enrichment", "fn", "\nSELECT 1;\nSELECT * FROM ordres"));
    write_file("broken.sql", "SELECT 1;\nSELEKT 2");
    REFUSED("broken.sql:2: fn", .shared = "<function name='fn' file='broken.sql'/>");
    REFUSED("missing.sql", .shared = "<function name='fn' file='missing.sql'/>");
    REFUSED("keep one", .shared = "<function name='fn' file='broken.sql'>SELECT 1</function>");
    REFUSED("no SQL", .shared = FUNCTION("job", "fn", "-- nothing"));
    REFUSED("missing.so", .shared = "<extension path='missing.so'/>");
    REFUSED("cannot load the extension", .shared = "<extension path='broken.sql'/>");
}

TEST(calls_and_parameters_must_fit)
{
    REFUSED("did you mean :amount",
            .shared = "<function name='fn' parameters='amount'>SELECT :amout</function>");
    REFUSED("only regular and ludb",
            .shared = "<function name='fn' type='decision' parameters='a'>SELECT 1</function>");
    REFUSED("wrong number of arguments",
            .shared = FUNCTION("regular", "fn", "SELECT 1") DECISION("fnGate", "SELECT fn(1)"));
    REFUSED("leads back", .shared = FUNCTION("regular", "fn", "SELECT fn()"));
    REFUSED("leads back", .shared = FUNCTION("regular", "fnA", "SELECT fnB()")
                              FUNCTION("regular", "fnB", "SELECT fnA()"));
    REFUSED("old() and new()", .shared = FUNCTION("regular", "fn", "SELECT old('id')")
                                   DECISION("fnGate", "SELECT fn()"));
    REFUSED("no such function", .shared = COUNTER("fn") DECISION("fnGate", "SELECT fn()"));
    REFUSED("already", .shared = COUNTER("fn") COUNTER("FN"));
    REFUSED("another name", .shared = FUNCTION("regular", "abs", "SELECT 1"));
    REFUSED("did you mean \"fnTotals\"", .shared = COUNTER("fnTotals"),
            .orders = ENRICHMENT("fnTotal"));
    REFUSED("needs type=\"decision\"", .shared = COUNTER("fn"), .lu = "decision='fn'");
}

TEST(names_of_tables_and_globals_must_be_known_literals)
{
    REFUSED("not an expression", .shared = DECISION("fn", "SELECT affected('ord' || 'ers')"));
    REFUSED("not an expression", .shared = DECISION("fn", "SELECT \"global\"('A' || 'B')"));
    REFUSED("no table \"ordres\"",
            .shared = DECISION("fn", "SELECT is_structure_changed('ordres')"));
    REFUSED("did you mean \"LIMIT\"",
            .shared = "<global name='LIMIT'/>" DECISION("fn", "SELECT global('LIMT')"));
    REFUSED("scope=", .shared = "<global name='A'/>" DECISION("fn", "SELECT set_global('A', 1)"));
    REFUSED("scope=", .shared = "<global name='A'/>", .on_orders = "affectedGlobal='A'");
    REFUSED("one column", .shared = "<global name='A' scope='sync'/>",
            .orders = "<set global='A'>SELECT 1, 2</set>");
    REFUSED("already declared", .shared = "<global name='A'/><global name='A'/>");
}

TEST(methods_and_schedules_must_be_whole)
{
    REFUSED("go together", .lu = "sync='interval'");
    REFUSED("go together", .on_orders = "sync='none' interval='1h'");
    REFUSED("needs the attribute", .lu = "sync='decision'");
    REFUSED("timeout", .lu = "timeout='soon'");
    REFUSED("02:30", .shared = FUNCTION("job", "fn", "SELECT 1"),
            .rest = "<job function='fn' every='1d' at='25:00'/>");
    REFUSED("succeeded", .shared = FUNCTION("event", "fn", "SELECT 1"),
            .rest = "<event on='suceeded' function='fn'/>");
    REFUSED("nowhere",
            .shared = FUNCTION("switch", "fn",
                               "SELECT ''") "<switch topic='t' function='fn' sharedKeys='true'/>");
}

TEST(populations_must_fit_their_table)
{
    REFUSED("no column \"c\"", .rest = LOCAL("t", "", POPULATION("", "SELECT 1 AS c")));
    REFUSED("twice", .rest = LOCAL("t", "", POPULATION("", "SELECT 1 AS a, 2 AS a")));
    REFUSED("lacks the key", .rest = LOCAL("t", "key='id'", POPULATION("", "SELECT 1 AS a")));
    REFUSED("needs a key", .rest = LOCAL("t", "", POPULATION("mode='update'", "SELECT 1 AS a")));
    REFUSED("adds no rows",
            .rest =
                LOCAL("t", "key='id'", POPULATION("mode='delete' delete='all'", "SELECT 1 AS id")));
    REFUSED("either SQL", .rest = LOCAL("t", "", "<population/>"));
    REFUSED("neither :iid nor a global",
            .rest = LOCAL("t", "", POPULATION("connection='x'", "SELECT :other")));
    REFUSED("not ?", .rest = LOCAL("t", "", POPULATION("connection='x'", "SELECT ?")));
    REFUSED("orders", .rest = LOCAL("orders", "", ""));
}
