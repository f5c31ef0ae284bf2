#include "staging/staging.h"

#include "base/spelling.h"

#include <errno.h>
#include <stdio.h>

struct staging *staging_load(const char *path, struct error *error)
{
    struct staging *staging = NULL;
    char *text = memory_resize(NULL, MAX_STAGING_BYTES + 1);
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(text, 1, MAX_STAGING_BYTES + 1, file) : 0;
    if (!file || ferror(file))
        error_set(error, STATUS_USAGE, "%s: cannot read the staging file: %s", path,
                  strerror(errno));
    else if (size > MAX_STAGING_BYTES)
        error_set(error, STATUS_USAGE, "%s: a staging file may have at most %d MiB", path,
                  MAX_STAGING_BYTES / MIB);
    else
        staging = staging_parse(path, (struct slice){text, size}, error);
    if (file)
        fclose(file);
    free(text);
    return staging;
}

void staging_free(struct staging *staging)
{
    if (!staging)
        return;
    LIST_EACH (table, staging->tables) {
        free((*table)->children.items);
        free((*table)->links.items);
        free((*table)->routes.items);
    }
    LIST_EACH (source, staging->sources) {
        free((*source)->columns.items);
        free((*source)->dropped.items);
        free((*source)->tables.items);
    }
    LIST_EACH (route, staging->routes)
        free((*route)->children.items);
    free(staging->lus.items);
    free(staging->tables.items);
    free(staging->sources.items);
    free(staging->routes.items);
    arena_free(&staging->arena);
    free(staging);
}

const struct lu *staging_find_lu(const struct staging *staging, const char *name,
                                 struct error *error)
{
    struct spelling spelling = {.typed = name};
    LIST_EACH (lu, staging->lus) {
        if (strcasecmp((*lu)->name, name) == 0)
            return *lu;
        spelling_offer(&spelling, (*lu)->name);
    }
    error_set(error, STATUS_USAGE, "no LU is named \"%s\"; did you mean \"%s\"?", name,
              spelling.nearest);
    return NULL;
}

bool table_link_is_in_key(const struct table *table)
{
    for (size_t index = 0; index < table->link.count; index++)
        if (table->link.at[index] >= table->source->key.count)
            return false;
    return true;
}
