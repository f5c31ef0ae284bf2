#include "input/files.h"

#include "base/hash.h"
#include "base/log.h"
#include "input/catch_up.h"
#include "input/forms.h"
#include "input/lines.h"
#include "input/pretty.h"

#include <inttypes.h>
#include <unistd.h>

struct files {
    struct input input;
    struct files_settings settings;
    struct offsets *offsets;
    struct forms forms;
    struct cutoff cutoff;
    struct catch_up catch_up;
    size_t next_path;
    int64_t earlier_bytes; /* of the files before this one */

    struct lines lines;
    struct pretty pretty;
    struct slice waiting;  /* a message that needs a schema to be read, or none */
    int64_t first_line;    /* of the current message */
    bool is_bare;          /* the file has messages without offsets, so far */
    bool is_cut;           /* by the end of the file, which may yet grow */
    struct file_mark read; /* up to the last line read */
    size_t mark;           /* 1 + the index of the mark that this reading advances, or 0 */

    /* While finding out how much of the file the store has already had. */
    bool resuming;
    struct file_mark resume;
    int64_t resume_offset;
    int64_t next_candidate; /* the length in lines of the next mark that could match */
};

static void start_reading(struct files *files)
{
    files->read = (struct file_mark){.hash = hash_bytes(slice_of(files->settings.topic))};
}

static void add_to_fingerprint(struct files *files, struct slice line)
{
    struct file_mark *read = &files->read;
    read->hash = hash_chain(read->hash, hash_bytes(line));
    read->last_line = files->lines.line_offset;
    if (read->lines++ == 0)
        read->head_hash = read->hash;
}

static struct record empty_record(struct files *files)
{
    return (struct record){
        .topic = files->settings.topic,
        .offset = NO_OFFSET,
        .file = files->lines.name,
        .line = files->first_line,
        .last_delete = &files->read.last_delete,
    };
}

/* Notes a mark that ends here and matches, and returns the length of the next that could, or 0. */
static int64_t compare_marks(struct files *files)
{
    int64_t next = 0;
    LIST_EACH (mark, files->offsets->files) {
        if (mark->head_hash != files->read.head_hash)
            continue;
        if (mark->lines == files->read.lines && mark->hash == files->read.hash) {
            LIST_ADD(files->catch_up.marks, (size_t)(mark - files->offsets->files.items));
            files->is_bare |= mark->is_bare;
            files->resume = files->read;
            files->resume.last_delete = mark->last_delete;
            files->resume_offset = lines_tell(&files->lines);
        } else if (mark->lines > files->read.lines && (!next || mark->lines < next)) {
            next = mark->lines;
        }
    }
    return next;
}

static void finish_resuming(struct files *files)
{
    files->resuming = false;
    files->input.already_applied += files->resume.lines;
    catch_up_plan(&files->catch_up);
    /* With `until`, to see that none of those lies after it. */
    if (files->settings.until.kind != UNTIL_END || files->catch_up.is_needed) {
        start_reading(files);
        files->read.last_delete = files->catch_up.is_needed ? 0 : files->resume.last_delete;
        lines_rewind(&files->lines, 0);
        return;
    }
    files->read = files->resume;
    lines_rewind(&files->lines, files->resume_offset);
}

/* The longest mark that was made of this very file, unchanged since; or NULL. */
static const struct file_mark *find_own_mark(const struct files *files)
{
    const struct file_mark *found = NULL;
    LIST_EACH (mark, files->offsets->files)
        if (mark->identity && mark->identity == files->lines.identity &&
            mark->head_hash == files->read.head_hash && (!found || mark->lines > found->lines))
            found = mark;
    return found;
}

/* Such a file need not be read through to be known: its mark's last line is enough. */
static enum input_status skip_known_lines(struct files *files, struct slice *line,
                                          struct error *error)
{
    const struct file_mark *mark = find_own_mark(files);
    if (!mark || files->catch_up.is_needed)
        return INPUT_RECORD;
    files->read = *mark;
    files->next_candidate = mark->lines;
    lines_rewind(&files->lines, mark->last_line);
    return lines_next(&files->lines, 0, line, error);
}

/* Reads on as long as some mark could match, then goes back to the last one that did. */
static enum input_status resume_step(struct files *files, int wait_ms, struct error *error)
{
    struct slice line;
    enum input_status status = lines_next(&files->lines, wait_ms, &line, error);
    if (status == INPUT_RECORD) {
        add_to_fingerprint(files, line);
        if (files->read.lines == 1)
            status = skip_known_lines(files, &line, error);
    }
    if (status == INPUT_IDLE || status == INPUT_FAILED)
        return status;
    if (status == INPUT_RECORD && files->read.lines == files->next_candidate)
        files->next_candidate = compare_marks(files);
    if (status == INPUT_END || files->next_candidate == 0)
        finish_resuming(files);
    return INPUT_BEHIND;
}

static enum input_status open_next_file(struct files *files, struct error *error)
{
    files->earlier_bytes += lines_tell(&files->lines);
    lines_close(&files->lines);
    if (files->next_path == files->settings.paths->all.count)
        return INPUT_END;
    uint64_t last_delete = files->read.last_delete; /* a capture may have been split there */
    start_reading(files);
    files->read.last_delete = last_delete;
    files->resume = files->read;
    files->cutoff.file = (struct sequence){0};
    files->mark = 0;
    files->is_bare = false;
    files->input.moved |= offsets_take_requests(files->offsets);
    catch_up_begin_file(&files->catch_up);
    files->resuming = files->offsets->files.count > 0;
    files->resume_offset = 0;
    files->next_candidate = 1;
    const char *path = files->settings.paths->all.items[files->next_path++];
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
    mark->identity = files->lines.identity;
    mark->is_bare = files->is_bare;
    mark->lacking = files->is_bare ? files->catch_up.held : (struct bits){0};
    mark->moved = true;
}

static bool was_read(const struct files *files)
{
    return files->read.lines <= files->resume.lines;
}

static enum input_status check_offset(struct files *files, struct record *record,
                                      struct error *error)
{
    struct partition *partition = record->partition;
    const char *problem = NULL;
    bool is_repeat = record_is_repeat(record, &problem);
    bool is_stranger = problem && partition_has_applied(partition, record->offset);
    if (partition->backfills.count && !is_stranger && catch_up_offer(&files->catch_up, record) &&
        is_repeat)
        return INPUT_RECORD;
    if (was_read(files))
        return INPUT_BEHIND;
    if (is_repeat) {
        if (problem)
            error_set(error, STATUS_FAILED, "%s:%" PRId64 ": %s %s", record->file, record->line,
                      record_origin(record, &files->forms.kcat.arena), problem);
        files->input.already_applied += !problem;
        return problem ? INPUT_FAILED : INPUT_BEHIND;
    }
    int64_t next = partition_next(partition);
    if (next != NO_OFFSET && record->offset > next && !partition->gap_reported) {
        partition->gap_reported = true;
        log_write(
            LEVEL_WARNING,
            "%s:%" PRId64 ": a gap: %s[%" PRId32 "] lacks offsets %" PRId64 " to %" PRId64
            ". Transactions and compaction leave such gaps; otherwise messages are missing, "
            "and it takes a new store, or a re-snapshot and `iidfinder sweep`, to make up for them",
            record->file, record->line, record->topic, partition->number, next, record->offset - 1);
    }
    return INPUT_RECORD;
}

/* A line, or all the lines of a message that has several. */
static enum input_status read_text(struct files *files, int wait_ms, struct slice *text,
                                   struct error *error)
{
    struct pretty *pretty = &files->pretty;
    do {
        enum input_status status = lines_next(&files->lines, wait_ms, text, error);
        files->is_cut = status == INPUT_END || files->lines.lacks_ending;
        if (status == INPUT_END && pretty->is_open)
            break;
        if (status != INPUT_RECORD)
            return status;
        if (pretty_is_interrupted(pretty, *text)) {
            lines_put_back(&files->lines, *text);
            files->is_cut = false;
            break;
        }
        add_to_fingerprint(files, *text);
        if (!pretty->is_open) {
            files->first_line = files->read.lines;
            if (!pretty_may_start(*text))
                return INPUT_RECORD;
        }
        pretty_add(pretty, *text);
    } while (pretty->is_open);
    *text = pretty_take(pretty);
    return INPUT_RECORD;
}

static bool check_is_text(const struct files *files, struct slice start, struct error *error)
{
    if (slice_starts_with(start, slice_of("\xff\xfe")) ||
        slice_starts_with(start, slice_of("\xfe\xff")))
        return FAIL(error, "%s:1: the file is UTF-16; save it as UTF-8", files->lines.name);
    if (slice_starts_with(start, slice_of("\x1f\x8b")))
        return FAIL(error, "%s:1: the file is compressed; pipe it through zcat, and replay -",
                    files->lines.name);
    return true;
}

static enum input_status check_until(struct files *files, const struct record *record,
                                     struct error *error)
{
    bool was_applied =
        was_read(files) ||
        (record->partition && partition_has_applied(record->partition, record->offset));
    enum cutoff_verdict verdict = cutoff_judge(&files->cutoff, record, was_applied, error);
    return verdict == CUTOFF_FAILED ? INPUT_FAILED
           : verdict == CUTOFF_HOLD ? INPUT_BEHIND
                                    : INPUT_RECORD;
}

static enum input_status files_next(struct input *input, int wait_ms, struct record *record,
                                    struct error *error)
{
    struct files *files = (struct files *)input;
    if (!files->lines.name)
        return open_next_file(files, error);
    if (files->resuming)
        return resume_step(files, wait_ms, error);
    struct slice text = files->waiting;
    if (files->catch_up.is_needed && !files->cutoff.file.is_held && !files->pretty.is_open &&
        !text.data)
        input->moved |= catch_up_pass(&files->catch_up, files->read.lines);
    enum input_status status = text.data ? INPUT_RECORD : read_text(files, wait_ms, &text, error);
    if (status != INPUT_RECORD)
        return status == INPUT_END ? open_next_file(files, error) : status;
    if (files->first_line == 1 && !check_is_text(files, text, error))
        return INPUT_FAILED;

    *record = empty_record(files);
    enum form_result form = forms_read(&files->forms, text, record);
    files->waiting = form == FORM_LATER ? text : (struct slice){0};
    if (form == FORM_LATER) {
        usleep((useconds_t)wait_ms * 1000);
        return registry_ok(files->settings.registry, error) ? INPUT_IDLE : INPUT_FAILED;
    }
    if (form == FORM_NOTHING)
        return INPUT_BEHIND;
    /* Half a message becomes a dead letter, and is read again once the file has all of it. */
    files->is_cut &= !files->forms.is_readable;
    if (files->is_cut) {
        record->partition = NULL;
        record->offset = NO_OFFSET;
    }
    if (files->settings.until.kind != UNTIL_END)
        status = check_until(files, record, error);
    if (status != INPUT_RECORD)
        return status;
    if (record->partition)
        return check_offset(files, record, error);
    bool is_wanted = files->catch_up.is_needed
                         ? catch_up_offer_line(&files->catch_up, record, files->read.lines)
                         : !was_read(files);
    return is_wanted ? INPUT_RECORD : INPUT_BEHIND;
}

static void files_accept(struct input *input, const struct record *record)
{
    struct files *files = (struct files *)input;
    input->already_applied -= was_read(files);
    files->is_bare |= !record->partition && files->forms.is_readable;
    if (record->partition && record->is_backfill) {
        refeed_accept(&files->catch_up.refeed, record);
        return;
    }
    if (record->partition)
        record_mark_applied(record);
    if (!files->is_cut && !files->cutoff.file.is_held)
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
    forms_free(&files->forms);
    cutoff_finish(&files->cutoff);
    buffer_free(&files->pretty.text);
    free(files->catch_up.marks.items);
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
    files->offsets = files->catch_up.offsets = offsets;
    forms_start(&files->forms, offsets, settings->registry, settings->max_parsed_bytes);
    files->cutoff.peek.values.frames.registry = settings->registry;
    files->forms.kcat.wants_time = settings->until.kind == UNTIL_TIME;
    files->cutoff.until = settings->until;
    files->input.total = settings->paths->has_stream ? 0 : settings->paths->bytes;
    return &files->input;
}
