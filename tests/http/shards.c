/* Servers that have several stores, and pass on what another one holds. They run in this process.
 */
#include "client.h"

#include "server/address.h"
#include "server/server.h"

/* By the first letter of an IID. */
struct owners {
    struct place places['z' - 'a' + 1];
    const char *not_ready;
};

static struct place locate(void *owners, const char *lu, const char *iid, struct arena *arena)
{
    (void)lu;
    (void)arena;
    return ((struct owners *)owners)->places[*iid - 'a'];
}

static void list(void *context, struct folders *folders, struct arena *arena)
{
    (void)arena;
    const struct owners *owners = context;
    for (size_t index = 0; index < COUNT_OF(owners->places); index++)
        if (owners->places[index].kind == PLACE_FOLDER && owners->places[index].text)
            LIST_ADD(folders->all, owners->places[index].text);
    folders->not_ready = owners->not_ready;
}

static void stop(void *server)
{
    server_stop(server);
}

static const char *start(struct owners *owners, const char *token_file)
{
    struct server_settings settings = server_defaults;
    settings.listen = "0";
    settings.token_file = token_file;
    struct error error = {0};
    struct server *server = server_start(&settings, (struct stores){locate, list, owners}, &error);
    if (!server)
        fail_with("%s", error.message);
    use_server(server_url(at_test_end(server, stop)));
    return server_address();
}

static struct owners *new_owners(void)
{
    return at_test_end(calloc(1, sizeof(struct owners)), free);
}

static struct place shard(const char *folder, const char *const *iids)
{
    write_customer_staging("<table name='customer' key='id'/>");
    for (; *iids; iids++)
        INSERT("customer", format("id:'%s'", *iids));
    IIDFINDER(EXIT_DONE, "replay", "--staging", "staging.xml", "--store", folder,
              write_capture("capture.jsonl"));
    return (struct place){PLACE_FOLDER, folder};
}

TEST(lists_and_status_cover_every_store)
{
    struct owners *owners = new_owners();
    owners->places[0] = shard("shards/0", WORDS("a1", "z1", "z3"));
    owners->places[1] = shard("shards/1/", WORDS("b1", "z2"));
    start(owners, NULL);
    expect_json(ASK_JSON("/v1/instances/Customer/b1"), "{id:'b1'}");
    expect_json(ASK_JSON("/v1/instances/Customer?limit=3"), "{iids:['a1', 'b1', 'z1'], next:'z1'}");
    expect_json(ASK_JSON("/v1/instances/Customer?after=z1"), "{iids:['z2', 'z3'], next:null}");
    json_t *stores = json_object_get(ASK_JSON("/v1/status"), "stores");
    expect_text(string_member(json_array_get(stores, 1), "name"), "1");
    expect_number("instances", (long)metric("instances{store=\"0\",lu=\"Customer\"}"), 3);
    expect_number("instances", (long)metric("instances{store=\"1\",lu=\"Customer\"}"), 2);
    ASK(400, "/v1/explain?table=customer&key=b1");
    expect_contains(ASK(200, "/v1/explain?table=customer&key=b1&store=1").body, "member");
    ASK(200, "/readyz");

    owners->not_ready = "shard 2 is being restored";
    owners->places[2] = (struct place){PLACE_NOT_READY, owners->not_ready};
    for (const char *const *path =
             WORDS("/readyz", "/v1/instances/Customer", "/v1/instances/Customer/c1");
         *path; path++)
        expect_contains(ASK(503, *path).body, owners->not_ready);
}

TEST(request_for_an_instance_goes_on_to_its_owner_and_no_further)
{
    const char *token = "Authorization: Bearer 0123456789abcdef";
    write_file("token", "0123456789abcdef");
    struct owners *far = new_owners();
    struct owners *near = new_owners();
    far->places[0] = shard("shard", WORDS("a/ü:+ &"));
    near->places[0] = near->places[1] = (struct place){PLACE_URL, start(far, "token")};
    const char *path = "/v1/instances/Customer/a/%C3%BC:+%20&";
    answer direct = ASK(200, path, .header = token);
    far->places[1] = (struct place){PLACE_URL, start(near, "token")};

    answer passed_on = ASK(200, path, .header = token);
    expect_text(passed_on.body, direct.body);
    ASK(304, path, .header = token,
        .other_header = format("If-None-Match: %s", header_of(direct, "ETag")));
    ASK(401, path);
    expect_contains(ASK(404, "/v1/instances/Customer/a2", .header = token).body, "no instance");
    expect_contains(ASK(409, "/v1/sync/Customer/a2", "POST", token).body, "no writer");
    expect_contains(ASK(503, "/v1/instances/Customer/b1", .header = token).body, "moving");
}

/* Nothing listens here. */
TEST(address_of_every_interface_is_not_loopback)
{
    const struct {
        const char *text;
        bool is_loopback;
    } cases[] = {{"0.0.0.0:1", false}, {"[::]:1", false}, {"0:1", false},       {"1", true},
                 {":1", true},         {"[::1]:1", true}, {"localhost:1", true}};
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct address address = {0};
        assert_true(address_resolve(cases[index].text, &address, &(struct error){0}));
        expect_number(cases[index].text, address_is_loopback(&address), cases[index].is_loopback);
    }
}
