/* Starts servers on loopback, and asks them. Requests go to the one that was started last. */
#ifndef TESTS_HTTP_CLIENT_H
#define TESTS_HTTP_CLIENT_H

#include "cluster.h"

typedef struct {
    const char *path, *method;
    const char *header, *other_header;
    const char *body;
    const char *trusted; /* a certificate's file */
} request;

typedef struct {
    long status; /* 0 if there was no answer */
    const char *head, *body;
} answer;

#define LISTEN "--listen", "0"
#define SERVE(...) await_server(START_IIDFINDER("serve", "--store", "store", __VA_ARGS__))
/* Checks the status. */
#define ASK(status, ...) expect_status(send_request((request){.path = __VA_ARGS__}), status)
#define ASK_JSON(...) parse_json(ASK(200, __VA_ARGS__).body)

/* Reads the address from its log. */
process *await_server(process *started);
void use_server(const char *url);
const char *server_address(void);
answer send_request(request wanted);
answer expect_status(answer given, long status);
const char *header_of(answer given, const char *name);
/* `series` is all that comes before the value. */
double metric(const char *series);
/* A connection on which nothing has been sent. */
int open_connection(void);

/* Gives the address of an embedded cluster that has the queued messages. */
const char *start_cluster(void);

#endif
