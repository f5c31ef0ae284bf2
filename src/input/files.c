#include "input/files.h"

#include "base/hash.h"
#include "base/log.h"
#include "input/kcat.h"
#include "input/lines.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

struct files {
    struct input input;
    struct files_settings settings;
    struct offsets *offsets;
    struct json_parser *parser;
    struct kcat_reader kcat;
    size_t next_path;
    int64_t earlier_bytes; /* of the files before this one */

    struct lines lines;
    struct file_mark read; /* up to the last line read */
    size_t mark;           /* 1 + the index of the mark that this reading advances, or 0 */

    /* While finding out how much of the file the store has already had. */
    bool resuming;
    struct file_mark resume;
    int64_t resume_offset;
    int64_t next_candidate; /* the length in lines of the next mark that could match */
};

bool files_check(const struct files_settings *settings, struct error *error)
{
    for (size_t index = 0; index < settings->path_count; index++) {
        const char *path = settings->paths[index];
        struct stat status;
        if (strcmp(path, "-") == 0)
            continue;
        if (stat(path, &status) != 0 || access(path, R_OK) != 0)
            return FAIL_USAGE(error, "%s: cannot read it: %s", path, strerror(errno));
        if (S_ISDIR(status.st_mode))
            return FAIL_USAGE(error, "%s is a folder; name the files in it", path);
    }
    return true;
}

static enum input_status read_line(struct files *files, int wait_ms, struct slice *line,
                                   struct error *error)
{
    enum input_status status = lines_next(&files->lines, wait_ms, line, error);
    if (status != INPUT_RECORD)
        return status;
    struct file_mark *read = &files->read;
    if (read->lines == 0 && slice_starts_with(*line, slice_of("\xef\xbb\xbf")))
        take_bytes(line, 3);
    read->hash = hash_chain(read->hash, hash_bytes(*line));
    if (read->lines++ == 0)
        read->head_hash = read->hash;
    return INPUT_RECORD;
}

/* Notes a mark that ends here and matches, and returns the length of the next that could, or 0. */
static int64_t compare_marks(struct files *files)
{
    int64_t next = 0;
    LIST_EACH (mark, files->offsets->files) {
        if (mark->head_hash != files->read.head_hash)
            continue;
        if (mark->lines == files->read.lines && mark->hash == files->read.hash) {
            files->resume = files->read;
            files->resume_offset = lines_tell(&files->lines);
        } else if (mark->lines > files->read.lines && (!next || mark->lines < next)) {
            next = mark->lines;
        }
    }
    return next;
}

/* Reads on as long as some mark could match, then goes back to the last one that did. */
static enum input_status resume_step(struct files *files, int wait_ms, struct error *error)
{
    struct slice line;
    enum input_status status = read_line(files, wait_ms, &line, error);
    if (status == INPUT_IDLE || status == INPUT_FAILED)
        return status;
    if (status == INPUT_RECORD && files->read.lines == files->next_candidate)
        files->next_candidate = compare_marks(files);
    if (status == INPUT_END || files->next_candidate == 0) {
        files->resuming = false;
        files->read = files->resume;
        files->input.already_applied += files->read.lines;
        lines_rewind(&files->lines, files->resume_offset);
    }
    return INPUT_BEHIND;
}

static enum input_status open_next_file(struct files *files, struct error *error)
{
    files->earlier_bytes += lines_tell(&files->lines);
    lines_close(&files->lines);
    if (files->next_path == files->settings.path_count)
        return INPUT_END;
    files->read = files->resume =
        (struct file_mark){.hash = hash_bytes(slice_of(files->settings.topic))};
    files->mark = 0;
    files->resuming = files->offsets->files.count > 0;
    files->resume_offset = 0;
    files->next_candidate = 1;
    const char *path = files->settings.paths[files->next_path++];
    return lines_open(&files->lines, path, files->resuming, error) ? INPUT_BEHIND : INPUT_FAILED;
}

/* Each reading adds a mark and leaves the older ones, so an old, shorter copy is known as well. */
static void advance_mark(struct files *files)
{
    if (!files->mark) {
        LIST_ADD(files->offsets->files, (struct file_mark){0});
        files->mark = files->offsets->files.count;
    }
    struct file_mark *mark = &files->offsets->files.items[files->mark - 1];
    *mark = files->read;
    mark->id = (int64_t)files->mark;
    mark->moved = true;
}

static enum input_status check_offset(struct files *files, const struct record *record,
                                      struct error *error)
{
    struct partition *partition = record->partition;
    const char *problem = NULL;
    if (record_is_repeat(record, &problem)) {
        if (problem)
            error_set(error, STATUS_FAILED, "%s:%" PRId64 ": %s %s", record->file, record->line,
                      record_origin(record, &files->kcat.arena), problem);
        files->input.already_applied += !problem;
        return problem ? INPUT_FAILED : INPUT_BEHIND;
    }
    int64_t next = partition_next(partition);
    if (next != NO_OFFSET && record->offset > next && !partition->gap_reported) {
        partition->gap_reported = true;
        log_write(LEVEL_WARNING,
                  "%s:%" PRId64 ": a gap: %s[%" PRId32 "] lacks offsets %" PRId64 " to %" PRId64
                  ". Transactions and compaction leave such gaps; otherwise messages are missing, "
                  "and only a new store can take them",
                  record->file, record->line, record->topic, partition->number, next,
                  record->offset - 1);
    }
    return INPUT_RECORD;
}

static bool is_blank(struct slice line)
{
    while (line.size && (*line.data == ' ' || *line.data == '\t'))
        take_byte(&line);
    return line.size == 0;
}

static enum input_status files_next(struct input *input, int wait_ms, struct record *record,
                                    struct error *error)
{
    struct files *files = (struct files *)input;
    if (!files->lines.name)
        return open_next_file(files, error);
    if (files->resuming)
        return resume_step(files, wait_ms, error);
    struct slice line;
    enum input_status status = read_line(files, wait_ms, &line, error);
    if (status != INPUT_RECORD)
        return status == INPUT_END ? open_next_file(files, error) : status;
    if (files->read.lines == 1 && slice_starts_with(line, slice_of("\xff\xfe"))) {
        error_set(error, STATUS_FAILED, "%s:1: the file is UTF-16; save it as UTF-8",
                  files->lines.name);
        return INPUT_FAILED;
    }

    *record = (struct record){
        .topic = files->settings.topic,
        .offset = NO_OFFSET,
        .file = files->lines.name,
        .line = files->read.lines,
    };
    if (is_blank(line))
        return INPUT_RECORD; /* how `kcat -C` writes a tombstone */
    record->value = line;
    const char *problem;
    const struct json *json = line.size <= files->settings.max_parsed_bytes
                                  ? json_parse(files->parser, line, &problem)
                                  : NULL;
    if (json && kcat_read(&files->kcat, json, files->offsets, record))
        return check_offset(files, record, error);
    record->parsed = json;
    return INPUT_RECORD;
}

static void files_accept(struct input *input, const struct record *record)
{
    struct files *files = (struct files *)input;
    if (record->partition)
        record_mark_applied(record, record->offset);
    advance_mark(files);
}

static void files_measure(struct input *input)
{
    struct files *files = (struct files *)input;
    input->done = files->earlier_bytes + lines_tell(&files->lines);
}

static void files_close(struct input *input)
{
    struct files *files = (struct files *)input;
    lines_close(&files->lines);
    kcat_reader_free(&files->kcat);
    json_parser_free(files->parser);
    free(files);
}

struct input *files_open(const struct files_settings *settings, struct offsets *offsets)
{
    struct files *files = memory_new(1, sizeof *files);
    files->input.next = files_next;
    files->input.accept = files_accept;
    files->input.measure = files_measure;
    files->input.close = files_close;
    files->settings = *settings;
    files->offsets = offsets;
    files->parser = json_parser_new();
    for (size_t index = 0; index < settings->path_count; index++) {
        struct stat status;
        if (stat(settings->paths[index], &status) != 0 || !S_ISREG(status.st_mode)) {
            files->input.total = 0;
            break;
        }
        files->input.total += status.st_size;
    }
    return &files->input;
}
