/* A feed's messages in orders that compaction and lag can give, applied to a shard's store. */
#include "worker/deltas.h"
#include "engine/engine.h"
#include "staging/role.h"

#undef COUNT_OF
#include "scenario.h"

#define IN(iid, table) "{'lu':'Customer','iid':'" iid "','table':'" table "',"

struct shard_store {
    struct staging *staging;
    struct engine *engine;
    struct deltas *deltas;
};

static void close_shard(void *resource)
{
    struct shard_store *shard = resource;
    deltas_free(shard->deltas);
    engine_close(shard->engine);
    staging_free(shard->staging);
    free(shard);
}

static struct shard_store *open_shard(void)
{
    struct error error = {0};
    struct shard_store *shard = memory_new(1, sizeof *shard);
    write_shop_staging();
    struct staging *project = staging_load("staging.xml", &error);
    shard->staging = role_derive(project, ROLE_SHARD, &error);
    staging_free(project);
    shard->engine = engine_open("store", shard->staging, &engine_defaults, &error);
    assert_string_equal(error.message, "");
    shard->deltas = deltas_new(shard->staging, &shard->engine->catalog);
    return at_test_end(shard, close_shard);
}

static struct slice with_double_quotes(const char *text)
{
    char *copy = text ? format("%s", text) : NULL;
    for (char *quote = copy; quote && (quote = strchr(quote, '\''));)
        *quote = '"';
    return slice_of(copy);
}

static const char *apply(struct shard_store *shard, const char *key, const char *value)
{
    const char *problem = deltas_read(shard->deltas, with_double_quotes(key),
                                      with_double_quotes(value), shard->engine->batch);
    struct batch *batch = engine_seal(shard->engine);
    assert_true(engine_commit(shard->engine, batch, &(struct error){0}));
    batch_free(batch);
    return problem;
}

/* `columns` follow the id; NULL is a tombstone. */
static void put(struct shard_store *shard, const char *place, int id, const char *columns)
{
    assert_null(apply(shard, format("%s'key':{'id':%d}}", place, id),
                      columns ? format("%s'row':{'id':%d%s}}", place, id, columns) : NULL));
}

TEST(instances_that_share_a_row_each_keep_their_own_state_of_it)
{
    struct shard_store *shard = open_shard();
    put(shard, IN("1", "product"), 7, ",'price':1");
    put(shard, IN("2", "product"), 7, ",'price':2");
    put(shard, IN("1", "line"), 100, ",'order_id':10,'product_id':7");
    put(shard, IN("2", "line"), 200, ",'order_id':20,'product_id':7");
    put(shard, IN("2", "orders"), 20, ",'customer_id':2");
    put(shard, IN("1", "orders"), 10, ",'customer_id':1");
    put(shard, IN("1", "customer"), 1, "");
    put(shard, IN("2", "customer"), 2, "");
    EXPECT_ROWS("product", "id price", "1: 7 1", "2: 7 2");
    put(shard, IN("2", "product"), 7, NULL);
    EXPECT_ROWS("product", "id price", "1: 7 1");
    assert_string_equal(query("SELECT * FROM product"), "1|7|1");
}

TEST(a_row_that_lacks_a_value_does_not_keep_the_one_before)
{
    struct shard_store *shard = open_shard();
    const char *key = IN("1", "customer") "'key':{'id':1}}";
    put(shard, IN("1", "customer"), 1, ",'name':'Ada'");
    assert_null(apply(shard, key, "{'row':{'id':1},'unknown':['name']}"));
    assert_null(apply(shard, "{'tables':[]}",
                      "{'tables':[" IN("", "customer") "'columns':['id','name','later']}]}"));
    expect_contains(dump_lines().items[0], "\"row\":{\"id\":1,\"later\":null}");
    assert_null(apply(shard, key, "{'row':{'id':1},'partial':true}"));
    expect_contains(dump_lines().items[0], "\"row\":{\"id\":1}");
}

TEST(what_is_not_a_row_of_this_staging_is_passed_over_with_its_reason)
{
    struct shard_store *shard = open_shard();
    const char *key = IN("1", "customer") "'key':{'id':1}}";
    expect_contains(apply(shard, NULL, "hello"), "not a feed's");
    expect_contains(apply(shard, "[", NULL), "not a feed's");
    expect_contains(apply(shard, "{'lu':'Customer','iid':'1'}", "{'id':1}"), "--feed-form rows");
    expect_contains(apply(shard, IN("1", "pet") "'key':{'id':1}}", "{}"), "lacks");
    expect_contains(apply(shard, IN("1", "customer") "'key':{'no':1}}", "{}"), "do not fit");
    expect_contains(apply(shard, IN("1", "customer") "'key':{'id':null}}", "{}"), "do not fit");
    expect_contains(apply(shard, key, "{'row':{'id':2}}"), "do not fit");
    expect_contains(apply(shard, key, "{'row':"), "do not fit");
    expect_no_rows("customer");
}
