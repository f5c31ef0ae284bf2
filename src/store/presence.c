#include "store/presence.h"

#include "base/file.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
    /* The bytes of the -shm file that readers lock: sqlite.org/walformat.html */
    FIRST_READ_LOCK = 123,
    LAST_READ_LOCK = 127,
    MAX_PROCESS_NAME_BYTES = 64,
    MAX_LIST_BYTES = 200,
};

const char *const presence_names[] = {"none", "running", "paused"};

/* The state is the length of the lock. */
void presence_announce(const struct store *store, enum presence presence)
{
    if (presence != WRITER_NONE)
        fcntl(store->lock, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK, .l_len = presence});
    fcntl(store->lock, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK, .l_start = presence});
}

enum presence presence_read(const struct store *store)
{
    struct arena arena = {0};
    int file = open(file_beside(store->db.path, "lock", &arena), O_RDONLY | O_CLOEXEC);
    arena_free(&arena);
    if (file < 0)
        return WRITER_NONE;
    struct flock lock = {.l_type = F_RDLCK, .l_len = 1};
    bool is_held = fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(file);
    return !is_held ? WRITER_NONE : lock.l_len == WRITER_PAUSED ? WRITER_PAUSED : WRITER_RUNNING;
}

static void add_process(struct buffer *out, long process, struct arena *arena)
{
    struct buffer name = {0};
    file_read(arena_format(arena, "/proc/%ld/comm", process), MAX_PROCESS_NAME_BYTES, &name);
    buffer_format(out, "%ld (", process);
    for (size_t index = 0; index + 1 < name.size; index++)
        buffer_add_byte(out, isprint((unsigned char)name.data[index]) ? name.data[index] : '?');
    buffer_add_byte(out, ')');
    buffer_free(&name);
}

/* Asking the -shm file itself would mean closing it again, which drops this process's locks. */
void presence_list_readers(const struct store *store, struct buffer *out)
{
    struct arena arena = {0};
    struct stat shared;
    FILE *locks = stat(arena_format(&arena, "%s-shm", store->db.path), &shared) == 0
                      ? fopen("/proc/locks", "re")
                      : NULL;
    const char *file = !locks
                           ? NULL
                           : arena_format(&arena, " %02x:%02x:%llu ", major(shared.st_dev),
                                          minor(shared.st_dev), (unsigned long long)shared.st_ino);
    size_t start = out->size;
    /* 1: POSIX  ADVISORY  READ 4242 fe:00:1012 124 124 */
    for (char line[256];
         locks && out->size - start < MAX_LIST_BYTES && fgets(line, sizeof line, locks);) {
        const char *kind = strstr(line, " READ ");
        const char *place = strstr(line, file);
        if (!kind || !place)
            continue;
        long process = strtol(kind + strlen(" READ "), NULL, 10);
        long byte = strtol(place + strlen(file), NULL, 10);
        if (process <= 0 || process == getpid() || byte < FIRST_READ_LOCK || byte > LAST_READ_LOCK)
            continue;
        buffer_add_text(out, out->size > start ? ", " : "");
        add_process(out, process, &arena);
    }
    if (locks)
        fclose(locks);
    arena_free(&arena);
}
