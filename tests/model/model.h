/* A random source database with random LUs over it, and the instances that it must give. The
 * model shares no code or method with the product: it works everything out again from scratch. */
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

#include "scenario.h"

enum {
    SOURCE_TABLES = 4,
    MAX_NODES = 15,
    /* Few values, so that rows collide, share parents, vanish and come back. */
    VALUES = 4,
    KEYS = VALUES * VALUES,
    LINKABLE_COLUMNS = 4, /* id part a b */
    COLUMNS = 5,          /* and note */
    NOTE = 4,
    NULL_VALUE = -1,
};

extern const char *const column_names[COLUMNS];

typedef struct {
    bool present;
    int values[COLUMNS];
} row;

typedef struct {
    row rows[SOURCE_TABLES][KEYS];
} database;

/* A table of an LU. Nodes are listed with each parent before its children. */
typedef struct {
    int unit, source, parent; /* a root's parent is -1 */
    int link_count, link_columns[2], parent_columns[2];
} node;

typedef struct {
    node nodes[MAX_NODES];
    int node_count;
} forest;

/* Even tables have the key (id), odd ones (id, part). */
int key_width(int source);
int key_of(int source, const row *values);

/* Writes its staging.xml too. */
forest forest_random(void);
const char *node_name(const forest *trees, int index);

/* Checks the store's rows and counts against those that the database must give, and that
 * `affected` covers every difference from the earlier database, stored as of the given commit. */
void model_check(const forest *trees, const database *now, const database *earlier, long commit);

#endif
