#include "base/file.h"

#include <errno.h>
#include <stdio.h>

const char *file_read(const char *path, size_t most_bytes, struct buffer *out)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return strerror(errno);
    size_t size = fread(buffer_room(out, most_bytes + 1), 1, most_bytes + 1, file);
    out->size += size;
    const char *problem = ferror(file)        ? strerror(errno)
                          : size > most_bytes ? "it is over the size limit"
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
