/* Where a rule book is shared: a rules file, or the hub's compacted topic. */
#pragma once

#include "input/kafka.h"
#include "rules/book.h"

/* Starts zeroed but for `path`, or for `topic` and `kafka`. It ends with book_free. */
struct shelf {
    const char *path, *topic;
    const struct kafka_settings *kafka;
    bool may_create; /* a file that does not exist is empty */

    struct book book;
    size_t shelved; /* how many of its first entries are there */
};

/* Reads it all, afresh. */
bool shelf_read(struct shelf *shelf, struct error *error);
/* Takes in one more record of the topic. */
bool shelf_take(struct shelf *shelf, const struct record *record, struct error *error);
/* Writes the entries that have been added to the book. A file keeps its comments and layout. */
bool shelf_save(struct shelf *shelf, struct error *error);
/* Writes what a site has recorded about these rules, and the shelf lacks. */
bool shelf_tell(struct shelf *shelf, const struct book *own, struct error *error);

static inline const char *shelf_name(const struct shelf *shelf)
{
    return shelf->path ? shelf->path : shelf->topic;
}
