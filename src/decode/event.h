/* What a message says, in terms that no format owns. Each format's file fills one of these. */
#pragma once

#include "base/json.h"
#include "batch/stamp.h"

enum event_kind {
    EVENT_INSERT,
    EVENT_UPDATE,
    EVENT_DELETE,
    EVENT_TRUNCATE,
    EVENT_OTHER, /* not about a row */
};

struct event {
    enum event_kind kind;
    const char *what; /* of EVENT_OTHER, in the plural */
    struct slice server, database, schema, table;
    const struct json *before, *after; /* objects, or NULL */
    bool has_markers;                  /* a value may stand for "unchanged" */
    struct stamp stamp;
};

enum format_result {
    FORMAT_NOT_MINE,
    FORMAT_READ,
    FORMAT_BROKEN, /* `problem` says how */
};

typedef enum format_result format_reader(const struct json *message, struct event *event,
                                         const char **problem);

format_reader debezium_read;
format_reader goldengate_read;

/* Whether a value is Debezium's stand-in for one that it could not read. */
bool debezium_is_marker(const struct json *value);
