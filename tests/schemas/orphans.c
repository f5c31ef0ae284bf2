/* `iidfinder orphans`. */
#include "scenario.h"

static lines waiting(const char *table)
{
    const json_t *groups =
        parse_json(IIDFINDER(EXIT_DONE, "orphans", "--store", "store", "--json", table).output);
    lines found = {0};
    for (size_t index = 0; index < json_array_size(groups); index++) {
        const json_t *group = json_array_get(groups, index);
        lines_add(&found, format("%s %ld: %ld", string_member(group, "parent_table"),
                                 integer_member(json_object_get(group, "parent"), "id"),
                                 integer_member(group, "rows")));
    }
    return found;
}

TEST(orphans_are_counted_by_the_parent_that_they_wait_for)
{
    open_shop();
    INSERT("orders", "id:10, customer_id:3");
    INSERT("orders", "id:11, customer_id:3");
    INSERT("orders", "id:12, customer_id:3");
    INSERT("orders", "id:13, customer_id:1");
    INSERT("line", "id:100, order_id:13, product_id:null");
    INSERT("product", "id:5");
    replay();
    expect_text(join(waiting(NULL), ";"), "customer 3: 3;");

    DELETE("orders", "id:12");
    DELETE("customer", "id:1");
    replay();
    expect_text(join(waiting("Customer.Orders"), ";"), "customer 3: 2;customer 1: 1;");
    expect_text(join(waiting("line"), ";"), "orders 13: 1;");
    expect_contains(IIDFINDER(EXIT_DONE, "orphans", "--store", "store").output,
                    "Customer.orders: customer {\"id\":3}");
    expect_contains(
        IIDFINDER(EXIT_DONE, "orphans", "--store", "store", "--json", "--limit=1").output,
        "\"keys\":[{\"id\":10},{\"id\":11}]}]");

    INSERT("customer", "id:1");
    UPDATE("orders", "id:10, customer_id:2");
    UPDATE("orders", "id:11, customer_id:2");
    replay();
    expect_text(join(waiting(NULL), ";"), "");
}

TEST(a_misspelt_table_is_refused)
{
    open_shop();
    replay();
    expect_contains(IIDFINDER(EXIT_USAGE, "orphans", "--store", "store", "ordres").errors,
                    "did you mean \"orders\"");
}
