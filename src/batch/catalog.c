#include "batch/catalog.h"

void catalog_init(struct catalog *catalog, const struct staging *staging)
{
    *catalog = (struct catalog){
        .sources = memory_new(staging->sources.count, sizeof *catalog->sources),
        .source_count = staging->sources.count,
    };
    LIST_EACH (source, staging->sources)
        LIST_EACH (column, (*source)->columns)
            LIST_ADD(catalog->sources[(*source)->id].columns, column->name);
}

void catalog_free(struct catalog *catalog)
{
    for (size_t source = 0; source < catalog->source_count; source++)
        free(catalog->sources[source].columns.items);
    free(catalog->sources);
    free(catalog->upstreams.items);
    map_free(&catalog->sighted);
    arena_free(&catalog->arena);
    *catalog = (struct catalog){0};
}

const char *catalog_add_column(struct catalog *catalog, size_t source, struct slice name)
{
    return *LIST_ADD(catalog->sources[source].columns, arena_copy(&catalog->arena, name).data);
}

struct upstream *catalog_add_upstream(struct catalog *catalog, const struct upstream *upstream)
{
    struct upstream *copy = LIST_ADD(catalog->upstreams, *upstream);
    copy->server = arena_copy(&catalog->arena, slice_of(upstream->server)).data;
    copy->name = arena_copy(&catalog->arena, slice_of(upstream->name)).data;
    copy->topic = arena_copy(&catalog->arena, slice_of(upstream->topic)).data;
    return copy;
}
