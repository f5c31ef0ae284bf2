#include "load/text_file.h"

#include "base/bounds.h"
#include "base/hash.h"

#include <errno.h>
#include <sys/stat.h>

enum {
    READ_BYTES = 256 * KIB,
    MOST_GROWTH = 4, /* from a byte to its UTF-8 */
};

static void read_more(struct text_file *file)
{
    char *room = buffer_room(&file->raw, READ_BYTES);
    size_t size = fread(room, 1, READ_BYTES, file->file);
    file->hash = hash_chain(file->hash, hash_bytes((struct slice){room, size}));
    file->raw.size += size;
}

bool text_file_open(struct text_file *file, const char *path, const char *encoding,
                    struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return FAIL_USAGE(error, "%s is not a plain file, which it must be to be read twice", path);
    *file = (struct text_file){.path = path, .file = fopen(path, "rbe"), .encoding = encoding};
    if (!file->file)
        return FAIL_USAGE(error, "%s: %s", path, strerror(errno));
    read_more(file);
    struct slice start = buffer_slice(&file->raw);
    if (slice_starts_with(start, slice_of("\xff\xfe")) ||
        slice_starts_with(start, slice_of("\xfe\xff")))
        file->encoding = "UTF-16";
    else if (slice_without_byte_order_mark(start).size < start.size)
        file->encoding = "UTF-8";
    file->converter = iconv_open("UTF-8", file->encoding);
    if ((intptr_t)file->converter != -1)
        return true;
    fclose(file->file);
    buffer_free(&file->raw);
    return FAIL_USAGE(error, "--encoding %s is not known; `iconv -l` lists the names", encoding);
}

void text_file_close(struct text_file *file)
{
    iconv_close(file->converter);
    fclose(file->file);
    buffer_free(&file->raw);
    buffer_free(&file->text);
}

static void drop_front(struct buffer *buffer, size_t size)
{
    if (size)
        memmove(buffer->data, buffer->data + size, buffer->size -= size);
}

static void convert_more(struct text_file *file)
{
    drop_front(&file->text, file->taken);
    file->taken = 0;
    char *in = file->raw.data;
    size_t left = file->raw.size;
    size_t room = MOST_GROWTH * left;
    char *out = buffer_room(&file->text, room);
    bool is_invalid =
        iconv(file->converter, &in, &left, &out, &room) == SIZE_MAX && errno == EILSEQ;
    file->text.size = (size_t)(out - file->text.data);
    drop_front(&file->raw, file->raw.size - left);
    read_more(file);
    file->ended = is_invalid || file->raw.size == left;
    file->undecodable = file->ended && left;
}

static struct slice refuse(const struct text_file *file, struct error *error)
{
    if (ferror(file->file))
        error_set(error, STATUS_FAILED, "%s: cannot read it: %s", file->path, strerror(errno));
    else if (!file->ended)
        error_set(error, STATUS_FAILED, "%s:%lld: the line is over the limit of %d MiB", file->path,
                  (long long)file->line + 1, MAX_LINE_BYTES / MIB);
    else
        error_set(error, STATUS_FAILED,
                  "%s:%lld: this is not %s text; give the file's encoding, as in --encoding "
                  "windows-1252, or save it as CSV in UTF-8",
                  file->path, (long long)file->line + 1, file->encoding);
    return slice_of("");
}

struct slice text_file_next(struct text_file *file, struct error *error)
{
    for (size_t size = 0;; convert_more(file)) {
        struct slice rest = slice_from(buffer_slice(&file->text), file->taken);
        while (size < rest.size && rest.data[size] != '\n' && rest.data[size] != '\r' &&
               rest.data[size])
            size++;
        if (size < rest.size && !rest.data[size]) {
            error_set(error, STATUS_FAILED,
                      "%s:%lld: the line has a NUL byte, so the file is damaged, is not CSV, or "
                      "needs --encoding UTF-16LE",
                      file->path, (long long)file->line + 1);
            return slice_of("");
        }
        bool is_whole = size + !file->ended < rest.size;
        if (!is_whole && (file->undecodable || ferror(file->file) || size > MAX_LINE_BYTES))
            return refuse(file, error);
        if (!is_whole && !file->ended)
            continue;
        if (is_whole)
            size += 1 + slice_starts_with(slice_from(rest, size), slice_of("\r\n"));
        file->taken += size;
        rest.size = size;
        return size && file->line++ == 0 ? slice_without_byte_order_mark(rest) : rest;
    }
}
