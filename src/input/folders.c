#include "input/folders.h"

#include "base/log.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_read(const char *path, struct error *error)
{
    return FAIL_USAGE(error, "%s: cannot read it: %s", path, strerror(errno));
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* Captures are often kept beside their staging.xml, config file, notes and store. */
static bool is_something_else(const char *path)
{
    struct stat status;
    return fnmatch("*.@(xml|ini|md)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

/* In the order of their names, with part-2 before part-10. */
static bool add_folder(struct capture_paths *paths, const char *folder, struct error *error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, versionsort);
    if (count < 0)
        return cannot_read(folder, error);
    size_t before = paths->all.count;
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (int index = 0; index < count; index++) {
        const char *path =
            arena_format(&paths->arena, "%s%s%s", folder, slash, entries[index]->d_name);
        if (is_something_else(path))
            log_write(LEVEL_NOTE, "%s is not read; name it if it is a capture", path);
        else
            capture_paths_add(paths, path, error);
        free(entries[index]);
    }
    free(entries);
    if (paths->all.count == before)
        error_set(error, STATUS_USAGE, "%s: the folder has no capture files in it", folder);
    return error->status == STATUS_OK;
}

bool capture_paths_add(struct capture_paths *paths, const char *path, struct error *error)
{
    struct stat status = {0};
    if (strcmp(path, "-") != 0 && (stat(path, &status) != 0 || access(path, R_OK) != 0))
        return cannot_read(path, error);
    if (S_ISDIR(status.st_mode))
        return add_folder(paths, path, error);
    LIST_ADD(paths->all, path);
    paths->bytes += status.st_size;
    paths->has_stream |= !S_ISREG(status.st_mode);
    return true;
}

void capture_paths_free(struct capture_paths *paths)
{
    free(paths->all.items);
    arena_free(&paths->arena);
}
