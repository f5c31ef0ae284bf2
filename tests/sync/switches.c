/* A switch splits one topic's records over tables. */
#include "project.h"

#define BY_KIND                                                                                    \
    "SELECT CASE coalesce(new('kind'), old('kind')) WHEN 'O' THEN 'orders' WHEN 'R' THEN 'refund'" \
    " WHEN 'X' THEN 'customer' WHEN 'F' THEN json('{') WHEN 'N' THEN NULL ELSE '' END"

static void open_documents(const char *sql, const char *shares_keys)
{
    const char *body =
        "key='id' topic='shop.public.document'><link column='customer_id' parent='id'/></table>";
    write_staging(
        format(FUNCTION("switch", "fn",
                        "%s") "<switch topic='shop.public.document' function='fn' sharedKeys='%s'/>"
                              "<lu name='Customer'><table name='customer' key='id'>"
                              "<table name='orders' %s<table name='refund' %s</table></lu>",
               sql, shares_keys, body, body));
    INSERT("customer", "id:1");
    INSERT("document", "id:10, customer_id:1, kind:'O'");
}

TEST(with_shared_keys_a_row_changes_table_and_a_delete_needs_no_kind)
{
    open_documents(BY_KIND, "true");
    INSERT("document", "id:11, customer_id:1, kind:'O'");
    INSERT("document", "id:12, customer_id:1, kind:'R'");
    INSERT("document", "id:13, customer_id:1, kind:'O'");
    INSERT("document", "id:14, customer_id:1, kind:'O'");
    UPDATE("document", "id:11, customer_id:1, kind:'R'");
    DELETE("document", "id:12");
    UPDATE("document", "id:13, customer_id:1, kind:'other'");
    TOMBSTONE("document", "id:14");
    replay();
    EXPECT_ROWS("orders", "id", "1: 10");
    EXPECT_ROWS("refund", "id", "1: 11");
}

TEST(with_keys_of_their_own_the_function_places_deletes_and_a_truncate_goes_to_all)
{
    open_documents(BY_KIND, "false");
    INSERT("document", "id:10, customer_id:1, kind:'R'");
    INSERT("document", "id:11, customer_id:1, kind:'O'");
    DELETE("document", "id:10, kind:'O'");
    replay();
    EXPECT_ROWS("orders", "id", "1: 11");
    EXPECT_ROWS("refund", "id", "1: 10");
    TRUNCATE("document");
    replay();
    expect_no_rows("orders");
    expect_no_rows("refund");
}

TEST(null_a_foreign_table_and_a_failure_make_dead_letters)
{
    open_documents(BY_KIND, "true");
    INSERT("document", "id:11, customer_id:1, kind:'N'");
    INSERT("document", "id:12, customer_id:1, kind:'X'");
    INSERT("document", "id:13, customer_id:1, kind:'F'");
    INSERT("document", "id:14, customer_id:1, kind:'O'");
    replay_with_dead_letters(3);
    EXPECT_ROWS("orders", "id", "1: 10", "1: 14");
}

TEST(parameters_describe_the_record)
{
    open_documents(
        "SELECT 'orders' WHERE log(:topic, :table, :operation, :key ->> 'id', :message ->> 'op')",
        "true");
    expect_contains(REPLAY(NULL).errors, "shop.public.document document insert 10 c\n");
}
