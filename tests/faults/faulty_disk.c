/* Preloaded into the program under test, beneath SQLite's VFS, so that it also sees the syncs that
 * the program makes itself. Writes, truncations and syncs are counted, and at number DISK_FAULT_AT
 * comes the DISK_FAULT:
 *
 *   error   that call fails with EIO
 *   full    from that call on, no file can grow, and a write that tries is cut short
 *   cut     the power goes: a sector that was written since its file's last sync may be old or new
 *
 * If there are fewer calls, "cut" comes at the exit and keeps nothing that is unsynced. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SECTOR_BYTES = 4096,
    MAX_FILES = 64,
};

/* A file as of its last sync. The descriptor stays open, as closing it would drop SQLite's locks.
 */
struct synced_file {
    ino_t inode;
    char *bytes;
    off_t size;
    int descriptor;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct synced_file files[MAX_FILES];
static size_t file_count;
static long calls, fault_at;
static const char *fault;

__attribute__((constructor)) static void read_settings(void)
{
    const char *kind = getenv("DISK_FAULT"), *at = getenv("DISK_FAULT_AT");
    if (!kind || !at)
        abort();
    fault = kind;
    fault_at = strtol(at, NULL, 10);
}

static bool fault_is(const char *kind)
{
    return strcmp(fault, kind) == 0;
}

static struct stat status_of(int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        abort();
    return status;
}

static void remember(struct synced_file *file)
{
    free(file->bytes);
    file->size = status_of(file->descriptor).st_size;
    file->bytes = malloc((size_t)file->size + 1);
    if (pread(file->descriptor, file->bytes, (size_t)file->size, 0) != file->size)
        abort();
}

/* NULL for a folder. */
static struct synced_file *follow(int descriptor)
{
    struct stat status = status_of(descriptor);
    if (!S_ISREG(status.st_mode))
        return NULL;
    for (size_t index = 0; index < file_count; index++)
        if (files[index].inode == status.st_ino)
            return &files[index];
    if (file_count == MAX_FILES)
        abort();
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    struct synced_file *file = &files[file_count++];
    *file = (struct synced_file){status.st_ino, .descriptor = open(path, O_RDWR | O_CLOEXEC)};
    remember(file);
    return file;
}

/* Other processes share the log's index through memory, and SQLite builds it anew after a crash. */
static bool is_log_index(int descriptor)
{
    char link[64], path[4096];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    ssize_t size = readlink(link, path, sizeof path);
    return size >= 4 && memcmp(path + size - 4, "-shm", 4) == 0;
}

static void lose_unsynced(const struct synced_file *file, int percent)
{
    static const char zeros[SECTOR_BYTES];
    if (random() % 100 < percent)
        syscall(SYS_ftruncate, file->descriptor, file->size);
    off_t size = status_of(file->descriptor).st_size;
    for (off_t start = 0; start < size; start += SECTOR_BYTES) {
        if (random() % 100 >= percent)
            continue;
        off_t all = size - start < SECTOR_BYTES ? size - start : SECTOR_BYTES;
        off_t old = file->size - start < all ? file->size - start : all;
        syscall(SYS_pwrite64, file->descriptor, zeros, all, start);
        if (old > 0)
            syscall(SYS_pwrite64, file->descriptor, file->bytes + start, old, start);
    }
}

static void cut_power(int percent_lost)
{
    for (size_t index = 0; index < file_count; index++)
        lose_unsynced(&files[index], percent_lost);
}

__attribute__((destructor)) static void at_exit(void)
{
    if (fault_is("cut"))
        cut_power(100);
    fprintf(stderr, "faulty_disk: %ld calls\n", calls);
}

/* Counts a call, and is false if it is to fail. */
static bool begin_call(int descriptor, bool is_sync)
{
    pthread_mutex_lock(&lock);
    bool is_due = ++calls == fault_at;
    if (fault_is("cut") && is_due) {
        static const int percents[] = {100, 50, 5};
        srandom((unsigned)fault_at);
        cut_power(percents[random() % 3]);
        raise(SIGKILL);
    }
    struct synced_file *file =
        fault_is("cut") && !is_log_index(descriptor) ? follow(descriptor) : NULL;
    if (file && is_sync)
        remember(file);
    pthread_mutex_unlock(&lock);
    if (is_due && fault_is("error"))
        errno = EIO;
    return !(is_due && fault_is("error"));
}

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
    if (!begin_call(fd, false))
        return -1;
    off_t room = status_of(fd).st_size - offset;
    if (fault_is("full") && calls >= fault_at && room < (off_t)n) {
        if (room <= 0) {
            errno = ENOSPC;
            return -1;
        }
        n = (size_t)room;
    }
    return syscall(SYS_pwrite64, fd, buf, n, offset);
}

int ftruncate64(int fd, off64_t length)
{
    return begin_call(fd, false) ? (int)syscall(SYS_ftruncate, fd, length) : -1;
}

/* Only this file's idea of the disk counts, so the real one is spared. */
int fsync(int fd)
{
    return begin_call(fd, true) ? 0 : -1;
}

int fdatasync(int fildes)
{
    return fsync(fildes);
}
