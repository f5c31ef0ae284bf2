#include "server/stores.h"

static struct place locate_in_one(void *folder, const char *lu, const char *iid,
                                  struct arena *arena)
{
    (void)lu;
    (void)iid;
    (void)arena;
    return (struct place){PLACE_FOLDER, folder};
}

static void list_one(void *folder, struct folders *folders, struct arena *arena)
{
    (void)arena;
    LIST_ADD(folders->all, folder);
}

struct stores stores_of_one(const char *folder)
{
    return (struct stores){locate_in_one, list_one, (void *)folder};
}

const char *stores_name(const char *folder, struct arena *arena)
{
    struct slice path = slice_of(folder);
    while (path.size > 1 && path.data[path.size - 1] == '/')
        path.size--;
    return basename(arena_copy(arena, path).data);
}
