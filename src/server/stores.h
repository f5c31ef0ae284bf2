/* How the server finds its stores. Any of its threads may call these, at any time. */
#pragma once

#include "base/arena.h"

struct place {
    enum {
        PLACE_FOLDER,    /* of the store that holds the instance, if any does */
        PLACE_URL,       /* of the server that does, such as "http://10.0.0.2:8470" */
        PLACE_NOT_READY, /* and why */
    } kind;
    const char *text;
};

/* The last part of a folder's path is its store's name, so those must differ. */
struct folders {
    LIST(const char *) all;
    const char *not_ready; /* why some are missing, or NULL */
};

/* The text that they give must last as long as `arena`. */
struct stores {
    struct place (*locate)(void *context, const char *lu, const char *iid, struct arena *arena);
    void (*list)(void *context, struct folders *folders, struct arena *arena);
    void *context;
};

/* Borrows `folder`. */
struct stores stores_of_one(const char *folder);
const char *stores_name(const char *folder, struct arena *arena);
