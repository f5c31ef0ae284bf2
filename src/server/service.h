/* What the handlers of requests share, and the handlers. Each fills in its exchange's answer. */
#pragma once

#include "server/access.h"
#include "server/readers.h"
#include "server/stores.h"

#include <stdatomic.h>

enum {
    STATUS_CLASSES = 6
};

struct service {
    struct stores stores;
    struct access access;
    struct readers *readers;
    struct trend *trend;
    atomic_int syncs;                             /* under way */
    atomic_int_least64_t answers[STATUS_CLASSES]; /* by the first digit of their status */
};

/* routes.c */
void routes_answer(struct exchange *exchange, const char *path);
/* Adds to the answer, or else refuses the request. */
bool routes_read(struct exchange *exchange, const char *folder, struct reading reading);
/* The caller frees the list. */
struct folders routes_folders(struct exchange *exchange);

/* instance_routes.c */
void answer_instance(struct exchange *exchange);
void answer_instance_list(struct exchange *exchange);
void answer_sync(struct exchange *exchange);

/* row_routes.c */
void answer_explanation(struct exchange *exchange);
void answer_orphans(struct exchange *exchange);
void answer_dead_letters(struct exchange *exchange);
void answer_dead_letter(struct exchange *exchange);

/* status_routes.c */
void answer_status(struct exchange *exchange);
void answer_trend(struct exchange *exchange);
void answer_health(struct exchange *exchange);
void answer_readiness(struct exchange *exchange);

/* metrics.c */
void answer_metrics(struct exchange *exchange);

/* forward.c: has another server answer, for the instance under that route. */
void answer_from(struct exchange *exchange, const char *url, const char *route);
