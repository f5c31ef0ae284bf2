/* What a message says, in terms that no format owns. Each format's file fills one of these. */
#pragma once

#include "base/arena.h"
#include "base/json.h"
#include "batch/sighting.h"

enum event_kind {
    EVENT_INSERT,
    EVENT_UPDATE,
    EVENT_DELETE,
    EVENT_TRUNCATE,
    EVENT_OTHER, /* not about a row */
};

struct row_images {
    const struct json *before, *after;
};

struct event {
    enum event_kind kind;
    const char *what; /* of EVENT_OTHER, in the plural */
    struct slice server, database, schema, table;
    const struct json *before, *after; /* objects, or NULL */
    bool has_markers;                  /* a value may stand for "unchanged" */
    bool is_bare_row;                  /* no envelope set the row apart */
    bool deletes_by_tombstone;         /* the format has no other way to say so */
    bool is_unqualified;               /* the table's schema or database was left out */
    struct stamp stamp;
    enum snapshot_mark snapshot_mark;
    const struct row_images *more; /* the rows after the first */
    size_t more_count;
    const struct row_types *types; /* if the format has its own */
    struct arena *arena;           /* for what a format has to build; set by its caller */
};

/* `index` is up to `more_count`. */
static inline struct row_images event_row(const struct event *event, size_t index)
{
    return index ? event->more[index - 1] : (struct row_images){event->before, event->after};
}

enum format_result {
    FORMAT_NOT_MINE,
    FORMAT_READ,
    FORMAT_BROKEN, /* `problem` says how */
};

typedef enum format_result format_reader(const struct json *message, struct event *event,
                                         const char **problem);

format_reader debezium_read;
format_reader goldengate_read;
format_reader maxwell_read;
format_reader canal_read;

/* Whether a value is Debezium's stand-in for one that it could not read. */
bool debezium_is_marker(const struct json *value);
