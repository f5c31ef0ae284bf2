#include "cli/command.h"
#include "query/sql.h"

static void query(const struct settings *settings, struct error *error)
{
    char *const *operands = settings->operands.items;
    struct store *store = store_open_reader(settings->store, error);
    if (store)
        sql_query(store, operands[0], operands[1], operands[2], stdout, error);
    store_close(store);
}

const struct command query_command = {
    .name = "query",
    .usage = "--store DIR LU IID SQL",
    .summary = "Run a SELECT on one instance",
    .details =
        "It sees the instance as a database of its own, and can call the LU's ludb functions.\n"
        "Each row is printed as a line of JSON.\n\n"
        "Examples:\n"
        "  iidfinder query --store store Customer 7 'SELECT decimal_sum(total) AS spent FROM "
        "orders'\n",
    .options = OPTIONS(&store_options),
    .needs_store = true,
    .least_operands = 3,
    .most_operands = 3,
    .run = query,
};
