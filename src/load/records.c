#include "load/records.h"

#include "base/bounds.h"

static int is_never_space(unsigned char character)
{
    (void)character;
    return 0;
}

static int is_blank(unsigned char character)
{
    return character == ' ';
}

void records_start(struct records *records, char separator, bool skips_spaces)
{
    csv_init(&records->parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&records->parser, (unsigned char)separator);
    csv_set_blk_size(&records->parser, (size_t)64 * KIB);
    csv_set_space_func(&records->parser, skips_spaces ? is_blank : is_never_space);
    records->skips_spaces = skips_spaces;
}

void records_stop(struct records *records)
{
    csv_free(&records->parser);
    arena_free(&records->arena);
    buffer_free(&records->raw);
    free(records->fields.items);
    *records = (struct records){.file = records->file};
}

/* libcsv does not say whether a field had quotes, which is what tells "NULL" from NULL. So this
 * keeps its place in the record's own text. */
static bool pass_raw_field(struct records *records, struct slice text)
{
    const char *raw = records->raw.data;
    size_t size = records->raw.size;
    size_t place = records->raw_place;
    while (records->skips_spaces && place < size && raw[place] == ' ')
        place++;
    bool quoted = place < size && raw[place] == '"';
    place += text.size + (quoted ? 2 : 0);
    for (size_t index = 0; quoted && index < text.size; index++)
        place += text.data[index] == '"';
    while (records->skips_spaces && place < size && raw[place] == ' ')
        place++;
    records->raw_place = place + 1;
    return quoted;
}

static void add_field(void *data, size_t size, void *context)
{
    struct records *records = context;
    if (records->fields.count > MAX_COLUMNS)
        return;
    struct slice text = arena_copy(&records->arena, (struct slice){data ? data : "", size});
    LIST_ADD(records->fields, (struct csv_field){text, pass_raw_field(records, text)});
}

static void end_record(int terminator, void *context)
{
    (void)terminator;
    ((struct records *)context)->has_ended_record = true;
}

static void begin_record(struct records *records)
{
    arena_reset(&records->arena);
    records->fields.count = records->raw.size = records->raw_place = 0;
    records->has_ended_record = false;
}

static bool feed(struct records *records, struct slice line)
{
    buffer_add(&records->raw, line);
    return csv_parse(&records->parser, line.data, line.size, add_field, end_record, records) ==
           line.size;
}

static bool finish(struct records *records)
{
    return csv_fini(&records->parser, add_field, end_record, records) == 0;
}

bool records_parse_line(struct records *records, struct slice line)
{
    begin_record(records);
    return feed(records, line) && finish(records) && records->has_ended_record;
}

static bool is_empty_line(struct slice line)
{
    while (line.size && strchr(" \r\n", *line.data))
        take_byte(&line);
    return line.size == 0;
}

bool records_next(struct records *records, struct error *error)
{
    struct text_file *file = &records->file;
    begin_record(records);
    while (!records->has_ended_record) {
        struct slice line = text_file_next(file, error);
        if (error->status != STATUS_OK)
            return false;
        if (records->raw.size == 0 && line.size && is_empty_line(line))
            continue;
        if (records->raw.size == 0)
            records->line = file->line;
        if (records->raw.size > MAX_LINE_BYTES || (line.size == 0 && !finish(records)))
            return FAIL(error, "%s:%lld: a quote is opened and never closed", file->path,
                        (long long)records->line);
        if (line.size == 0)
            break;
        if (!feed(records, line))
            return FAIL(error,
                        "%s:%lld: a quote is out of place; a field that holds one must be in "
                        "quotes, with its own written twice",
                        file->path, (long long)file->line);
    }
    return records->has_ended_record;
}
