#include "project.h"

#include <stdlib.h>

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

void write_project(project parts)
{
    write_staging(format("%s\n<lu name='Customer' %s>\n"
                         "<table name='customer' source='public.customer' key='id'>%s\n"
                         " <table name='orders' source='public.orders' key='id' %s>%s\n"
                         "  <link column='customer_id' parent='id'/>\n"
                         "  <table name='line' source='public.line' key='id'>\n"
                         "   <link column='order_id' parent='id'/></table></table>\n"
                         " <table name='note' source='public.note' key='id'>\n"
                         "  <link column='customer_id' parent='id'/></table></table>\n"
                         "<localTable name='runs'><column name='name'/></localTable>\n%s</lu>",
                         or_empty(parts.shared), or_empty(parts.lu), or_empty(parts.customer),
                         or_empty(parts.on_orders), or_empty(parts.orders), or_empty(parts.rest)));
}

void send_customers(void)
{
    /* Children first, so that an instance is whole from its first sync, however batches are cut. */
    INSERT("orders", "id:10, customer_id:1, total:5, status:'open'");
    INSERT("orders", "id:20, customer_id:2, total:7, status:'open'");
    INSERT("customer", "id:1, kind:'private'");
    INSERT("customer", "id:2, kind:'business'");
}

outcome replay_customers(void)
{
    send_customers();
    return REPLAY(NULL);
}

outcome run_query(int status, const char *iid, const char *sql)
{
    return IIDFINDER(status, "query", "--store", "store", "Customer", iid, sql);
}

process *start_consumer(const char *const *flags)
{
    lines arguments = lines_of(WORDS("replay", ON_STORE, "-"));
    for (; flags && *flags; flags++)
        lines_add(&arguments, *flags);
    return process_start(IIDFINDER_PROGRAM, arguments.items);
}

void feed(process *consumer)
{
    lines sent = take_sent();
    long total = messages_committed() + (long)sent.count;
    process_feed(consumer, join(sent, "\n"));
    WAIT_UNTIL(messages_committed() == total || process_has_ended(consumer));
    if (process_has_ended(consumer))
        fail_with("the consumer has ended:\n%s", process_finish(consumer).errors);
}

long count_runs(const char *iid, const char *name)
{
    const char *sql =
        format("SELECT count(*) FROM runs WHERE _iid = '%s' AND name = '%s'", iid, name);
    return strtol(query(sql), NULL, 10);
}

void expect_runs(const char *iid, const char *name, long expected)
{
    expect_number(format("runs of %s in %s", name, iid), count_runs(iid, name), expected);
}

void expect_run_order(const char *iid, const char *names)
{
    const json_t *rows = json_object_get(get_instance("Customer", iid), "runs");
    const char *actual = "";
    for (size_t i = 0; i < json_array_size(rows); i++)
        actual =
            format("%s%s%s", actual, i ? " " : "", string_member(json_array_get(rows, i), "name"));
    expect_text(actual, names);
}

long count_occurrences(const char *text, const char *part)
{
    long count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

json_t *sync_member(const char *iid)
{
    return json_object_get(get_instance("Customer", iid), "_sync");
}

static const char *state_in(const json_t *member)
{
    return member ? string_member(member, "state") : "current";
}

bool has_state(const char *iid, const char *state)
{
    return strcmp(state_in(sync_member(iid)), state) == 0;
}

void expect_state(const char *iid, const char *state, const char *part_of_reason)
{
    const json_t *member = sync_member(iid);
    if (strcmp(state_in(member), state) != 0)
        fail_with("%s should be %s, but is %s", iid, state, member ? json_text(member) : "current");
    if (part_of_reason)
        expect_contains(string_member(member, "reason"), part_of_reason);
}

json_t *sync_totals(void)
{
    return json_object_get(json_array_get(json_object_get(store_status(), "lus"), 0), "sync");
}
