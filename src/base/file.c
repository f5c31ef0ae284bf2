#include "base/file.h"

#include "base/bounds.h"

#include <errno.h>
#include <stdio.h>

static const char *over_limit(size_t most_bytes)
{
    static _Thread_local char text[64];
    snprintf(text, sizeof text, "it is over the size limit of %zu %s",
             most_bytes / (most_bytes < MIB ? KIB : MIB), most_bytes < MIB ? "KiB" : "MiB");
    return text;
}

const char *file_read(const char *path, size_t most_bytes, struct buffer *out)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return strerror(errno);
    size_t size = fread(buffer_room(out, most_bytes + 1), 1, most_bytes + 1, file);
    out->size += size;
    const char *problem = ferror(file)        ? strerror(errno)
                          : size > most_bytes ? over_limit(most_bytes)
                                              : NULL;
    fclose(file);
    return problem;
}

const char *file_beside(const char *beside, const char *path, struct arena *arena)
{
    const char *slash = strrchr(beside, '/');
    if (!slash || !*path || *path == '/')
        return path;
    return arena_format(arena, "%.*s/%s", (int)(slash - beside), beside, path);
}
