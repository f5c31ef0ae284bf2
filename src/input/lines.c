#include "input/lines.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/hash.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_BYTES = 256 * KIB
};

/* Every write moves a file's ctime, unless it comes within the same tick of a coarse clock. */
static uint64_t identity_of(const struct stat *status, int64_t origin)
{
    const int64_t coarsest_tick_s = 2;
    const int64_t facts[] = {(int64_t)status->st_dev, (int64_t)status->st_ino, status->st_size,
                             status->st_ctim.tv_sec,  status->st_ctim.tv_nsec, origin};
    if (clock_wall_ms() / 1000 - status->st_ctim.tv_sec <= coarsest_tick_s)
        return 0;
    return hash_bytes((struct slice){(const char *)facts, sizeof facts}) | 1;
}

bool lines_open(struct lines *lines, const char *path, bool may_rewind, struct error *error)
{
    bool is_standard_input = strcmp(path, "-") == 0;
    *lines = (struct lines){
        .name = is_standard_input ? "stdin" : path,
        .descriptor = is_standard_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC),
    };
    struct stat status;
    if (lines->descriptor < 0 || fstat(lines->descriptor, &status) != 0)
        return FAIL(error, "%s: cannot read it: %s", lines->name, strerror(errno));
    lines->seekable = S_ISREG(status.st_mode);
    if (lines->seekable) {
        lines->origin = lseek(lines->descriptor, 0, SEEK_CUR);
        lines->identity = identity_of(&status, lines->origin);
        posix_fadvise(lines->descriptor, 0, 0, POSIX_FADV_SEQUENTIAL);
    }
    lines->spooling = may_rewind && !lines->seekable;
    if (lines->spooling && !(lines->spool = tmpfile()))
        return FAIL(error, "%s: cannot make a temporary file: %s", lines->name, strerror(errno));
    return true;
}

void lines_close(struct lines *lines)
{
    if (lines->name && lines->descriptor >= 0)
        close(lines->descriptor);
    if (lines->spool)
        fclose(lines->spool);
    buffer_free(&lines->bytes);
    *lines = (struct lines){0};
}

/* -1 with EAGAIN if a pipe has nothing yet. */
static ssize_t read_more(struct lines *lines, char *into, int wait_ms)
{
    if (lines->seekable)
        return pread(lines->descriptor, into, READ_BYTES, lines->origin + lines->fetched);
    if (lines->fetched < lines->spooled)
        return pread(fileno(lines->spool), into, READ_BYTES, lines->fetched);
    /* A busy writer at the other end is often a moment behind; that is not being caught up. */
    struct pollfd wanted = {.fd = lines->descriptor, .events = POLLIN};
    if (poll(&wanted, 1, wait_ms ? wait_ms : 2) <= 0) {
        errno = EAGAIN;
        return -1;
    }
    ssize_t size = read(lines->descriptor, into, READ_BYTES);
    if (size > 0 && lines->spooling) {
        if (fwrite(into, (size_t)size, 1, lines->spool) != 1 || fflush(lines->spool) != 0)
            return -1;
        lines->spooled += size;
    }
    return size;
}

static enum input_status fill(struct lines *lines, int wait_ms, struct error *error)
{
    struct buffer *bytes = &lines->bytes;
    if (lines->start) {
        bytes->size -= lines->start;
        memmove(bytes->data, bytes->data + lines->start, bytes->size);
        lines->start = 0;
    }
    lines->searched = bytes->size;
    if (bytes->size > MAX_LINE_BYTES) {
        error_set(error, STATUS_FAILED,
                  "%s: the line at byte %lld is over the limit of %d MiB; a capture has one "
                  "message on each line",
                  lines->name, (long long)lines_tell(lines), MAX_LINE_BYTES / MIB);
        return INPUT_FAILED;
    }
    ssize_t size = read_more(lines, buffer_room(bytes, READ_BYTES), wait_ms);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return INPUT_IDLE;
    if (size < 0) {
        error_set(error, STATUS_FAILED, "%s: cannot read it: %s", lines->name, strerror(errno));
        return INPUT_FAILED;
    }
    bytes->size += (size_t)size;
    lines->fetched += size;
    lines->at_end = size == 0;
    return INPUT_BEHIND;
}

enum input_status lines_next(struct lines *lines, int wait_ms, struct slice *line,
                             struct error *error)
{
    for (;;) {
        struct slice all = buffer_slice(&lines->bytes);
        const char *newline = memchr(all.data + lines->searched, '\n', all.size - lines->searched);
        if (newline || (lines->at_end && lines->start < all.size)) {
            size_t end = newline ? (size_t)(newline - all.data) : all.size;
            *line = (struct slice){all.data + lines->start, end - lines->start};
            line->size -= line->size && line->data[line->size - 1] == '\r';
            /* On any line, as files get joined end to end. */
            *line = slice_without_byte_order_mark(*line);
            lines->lacks_ending = !newline;
            lines->line_offset = lines_tell(lines);
            lines->start = lines->searched = end + (newline != NULL);
            return INPUT_RECORD;
        }
        enum input_status status = lines->at_end ? INPUT_END : fill(lines, wait_ms, error);
        if (status != INPUT_BEHIND)
            return status;
    }
}

void lines_put_back(struct lines *lines, struct slice line)
{
    lines->start = lines->searched = (size_t)(line.data - lines->bytes.data);
}

int64_t lines_tell(const struct lines *lines)
{
    return lines->fetched - (int64_t)(lines->bytes.size - lines->start);
}

void lines_rewind(struct lines *lines, int64_t offset)
{
    lines->fetched = offset;
    lines->bytes.size = lines->start = lines->searched = 0;
    lines->at_end = lines->spooling = false;
}

struct slice line_trimmed(struct slice line)
{
    while (line.size && isspace((unsigned char)*line.data))
        take_byte(&line);
    while (line.size && isspace((unsigned char)line.data[line.size - 1]))
        line.size--;
    return line;
}
