/* Who may ask, and the settings that say so. */
#include <string.h>

#include "client.h"

#define ONE "/v1/instances/Customer/1"
#define TOKEN "0123456789abcdef0123"

static void fill_store(void)
{
    open_shop();
    replay();
}

#define REFUSED(status, ...) IIDFINDER(status, "serve", "--store", "store", __VA_ARGS__).errors

/* The address is one for documentation, which no machine has, so nothing could listen there. */
TEST(address_off_loopback_needs_a_token)
{
    fill_store();
    expect_contains(REFUSED(EXIT_USAGE, "--listen", "192.0.2.1:8470"), "needs --token-file");
    expect_contains(RUN_TO_END(EXIT_USAGE, start_cluster(), "--listen", "192.0.2.1:8470").errors,
                    "needs --token-file");
}

TEST(wrong_settings_are_refused_by_name)
{
    expect_contains(REFUSED(EXIT_FAILED, LISTEN), "there is no store");
    fill_store();
    for (const char *const *text = WORDS("localhost", "65536", "::1", "http://localhost:1", "");
         *text; text++)
        expect_contains(REFUSED(EXIT_USAGE, "--listen", *text), "listen");
    expect_contains(REFUSED(EXIT_USAGE, LISTEN, "--token-file", "token"), "No such file");
    write_file("token", "short\n");
    expect_contains(REFUSED(EXIT_USAGE, LISTEN, "--token-file", "token"), "fewer than 16");
    write_file("token", TOKEN "\n" TOKEN "\n");
    expect_contains(REFUSED(EXIT_USAGE, LISTEN, "--token-file", "token"), "one word");
    expect_contains(REFUSED(EXIT_USAGE, LISTEN, "--tls-key", "token"), "go together");
    expect_contains(REFUSED(EXIT_USAGE, LISTEN, "--tls-key", "token", "--tls-certificate", "token"),
                    "not in PEM form");
    SERVE(LISTEN);
    expect_contains(REFUSED(EXIT_FAILED, "--listen", server_address() + strlen("http://")),
                    "already in use");
}

TEST(token_must_be_whole_however_its_file_was_saved)
{
    fill_store();
    write_file("token", "\xef\xbb\xbf" TOKEN " \r\n");
    process *server = SERVE(LISTEN, "--token-file", "token");
    expect_text(header_of(ASK(401, ONE), "WWW-Authenticate"), "Bearer");
    for (const char *const *guess =
             WORDS("Bearer ", "Bearer 0123456789abcdef012", "Bearer " TOKEN "0",
                   "Bearer " TOKEN TOKEN, "Bearer 1123456789abcdef0123", "Basic " TOKEN, TOKEN);
         *guess; guess++)
        ASK(401, ONE, .header = format("Authorization: %s", *guess));
    ASK(200, ONE, .header = "Authorization: bearer " TOKEN);
    ASK(200, ONE, .header = "Authorization: Bearer " TOKEN, .other_header = "Host: any.example");
    ASK(403, ONE, .header = "Authorization: Bearer " TOKEN, .other_header = "Origin: null");
    ASK(200, "/readyz");
    assert_null(strstr(process_errors(server), TOKEN));
}

TEST(host_must_be_a_name_of_loopback_or_one_that_was_given)
{
    fill_store();
    SERVE(LISTEN, "--host-names", "one.example, two.example");
    for (const char *const *host =
             WORDS("localhost:1", "LOCALHOST", "127.0.0.2:1", "[::1]:1", "Two.example:1");
         *host; host++)
        ASK(200, ONE, .header = format("Host: %s", *host));
    for (const char *const *host = WORDS("rebound.example:8470", "localhost.example",
                                         "127.0.0.1.example", "one.example.org", "0.0.0.0", "[");
         *host; host++) {
        expect_contains(ASK(403, ONE, .header = format("Host: %s", *host)).body, "--host-names");
        ASK(403, "/", .header = format("Host: %s", *host));
    }
}

TEST(request_from_another_origin_is_refused)
{
    fill_store();
    SERVE(LISTEN);
    for (const char *const *header = WORDS(
             "Origin: http://127.0.0.1:1", "Origin: null", format("Origin: %s0", server_address()),
             "Sec-Fetch-Site: same-site", "Sec-Fetch-Site: cross-site");
         *header; header++) {
        assert_null(strstr(ASK(403, ONE, .header = *header).head, "Access-Control"));
        ASK(403, "/v1/sync/Customer/1", "POST", *header);
        ASK(403, "/v1/sync/Customer/1", "OPTIONS", *header);
        ASK(403, ONE, .header = *header, .other_header = "Sec-Fetch-Dest: document");
    }
    ASK(200, ONE, .header = format("Origin: %s", server_address()));
    answer page = ASK(200, "/", .header = "Sec-Fetch-Site: cross-site",
                      .other_header = "Sec-Fetch-Dest: document");
    expect_contains(header_of(page, "Content-Security-Policy"), "default-src 'none'");
    expect_contains(header_of(page, "Content-Security-Policy"), "frame-ancestors 'none'");
}

static void make_certificate(const char *name)
{
    expect_exit(process_finish(process_start(
                    "openssl",
                    WORDS("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                          "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1",
                          "-keyout", format("%s.key", name), "-out", format("%s.pem", name)))),
                EXIT_DONE);
}

TEST(tls_is_served_with_a_certificate_and_its_key)
{
    fill_store();
    make_certificate("own");
    make_certificate("other");
    expect_contains(
        REFUSED(EXIT_USAGE, LISTEN, "--tls-certificate", "own.pem", "--tls-key", "other.key"),
        "must be the unencrypted key of own.pem");
    write_file("iidfinder.ini",
               "[iidfinder]\nlisten = 0\ntls-certificate = own.pem\ntls-key = own.key\n");
    SERVE("--config", "iidfinder.ini");
    expect_contains(server_address(), "https://127.0.0.1:");
    ASK(200, ONE, .trusted = "own.pem");
    ASK(0, ONE, .trusted = "other.pem");
    use_server(format("http%s", server_address() + strlen("https")));
    ASK(0, ONE);
}
