/* What locals.c and populate.c share: the sandbox's copies of an instance's local tables. */
#pragma once

#include "sql/locals.h"

/* This bit of a row's author is cleared if it upserted over another population's row. */
#define SOLE_AUTHOR 1U

/* Who wrote a row, so that a population deletes only its own. */
struct origin {
    uint32_t author; /* 0 if not a population */
    bool touched;    /* by the population that is running */
};

struct copy {
    const struct local_table *local;
    struct tree *tree;
    sqlite3_stmt *insert, *select, *clear, *delete_row;
    bool loaded, written;
    /* Each a run of sized rows: the author, then the values. */
    struct buffer stored, current;
    uint64_t hash;               /* of the rows when last looked at, in any order */
    LIST(struct origin) origins; /* by rowid */
};

struct locals {
    struct sandbox *sandbox;
    LIST(struct copy) copies;
    uint32_t author; /* of what is being written */
    bool claims;     /* an update makes a row the author's */
    struct value *values;
    struct buffer scratch;
    struct arena unwritten;
};

/* Starts SQL in the scratch buffer: some words, then the table's name. */
struct buffer *locals_start_sql(struct locals *locals, const char *words, const struct copy *copy);
/* Makes a failure of the sandbox's connection a failure of this one sync. */
bool locals_went_well(struct locals *locals, const char *name);
