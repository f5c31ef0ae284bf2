/* Maxwell's JSON: a row under "data", and the old values of what changed under "old". */
#include "base/number.h"
#include "decode/binlog.h"
#include "decode/formats.h"
#include "decode/object.h"

static const struct message_type {
    struct slice name;
    const char *what;
    enum event_kind kind;
    bool snapshot;
} message_types[] = {
    {NAME("insert"), .kind = EVENT_INSERT},
    {NAME("update"), .kind = EVENT_UPDATE},
    {NAME("delete"), .kind = EVENT_DELETE},
    {NAME("bootstrap-insert"), .kind = EVENT_INSERT, .snapshot = true},
    {NAME("bootstrap-start"), .kind = EVENT_OTHER, .what = "bootstrap markers"},
    {NAME("bootstrap-complete"), .kind = EVENT_OTHER, .what = "bootstrap markers"},
    {NAME("table-create"), .kind = EVENT_OTHER, .what = "schema changes"},
    {NAME("table-alter"), .kind = EVENT_OTHER, .what = "schema changes"},
    {NAME("table-drop"), .kind = EVENT_OTHER, .what = "schema changes"},
    {NAME("database-create"), .kind = EVENT_OTHER, .what = "schema changes"},
    {NAME("database-alter"), .kind = EVENT_OTHER, .what = "schema changes"},
    {NAME("database-drop"), .kind = EVENT_OTHER, .what = "schema changes"},
};

static const struct message_type *find_type(struct slice name)
{
    for (size_t index = 0; index < COUNT_OF(message_types); index++)
        if (slice_equal(name, message_types[index].name))
            return &message_types[index];
    return NULL;
}

/* "mysql-bin.000006:800911" */
static bool read_position(struct slice text, uint64_t *position)
{
    const char *colon = text.size ? memrchr(text.data, ':', text.size) : NULL;
    if (!colon)
        return false;
    struct slice file = take_bytes(&text, (size_t)(colon - text.data));
    int64_t offset;
    if (!number_parse_integer(slice_from(text, 1), &offset))
        return false;
    position[2] = binlog_number(file);
    position[1] = (uint64_t)offset;
    return true;
}

/* With output_nulls=false, a column that became NULL is under "old" alone. */
static const struct json *with_new_nulls(const struct json *row, const struct json *old,
                                         struct arena *arena)
{
    struct json *whole = NULL;
    JSON_EACH (member, old) {
        if (json_find(row, member->name))
            continue;
        if (!whole) {
            whole = object_new(arena, (size_t)row->span + old->span);
            memcpy(whole, row, row->span * sizeof *row);
        }
        object_add(whole, &(struct json){JSON_NULL, 1, member->name, NAME("null")});
    }
    return whole ? whole : row;
}

enum format_result maxwell_read(const struct json *message, struct event *event,
                                const char **problem)
{
    event->database = json_get_text(message, "database");
    if (!event->database.data)
        return FORMAT_NOT_MINE;
    const struct message_type *type = find_type(json_get_text(message, "type"));
    const struct json *row = json_get_object(message, "data");
    if (!row && (!type || !json_get(message, "ts")))
        return FORMAT_NOT_MINE;
    if (!type || (!row && type->kind != EVENT_OTHER)) {
        *problem = type ? "a Maxwell change needs its row as an object under \"data\""
                        : "\"type\" is none of Maxwell's, such as insert, update and delete";
        return FORMAT_BROKEN;
    }
    event->kind = type->kind;
    event->what = type->what;
    event->table = json_get_text(message, "table");
    *(type->kind == EVENT_DELETE ? &event->before : &event->after) = row;
    const struct json *old = type->kind == EVENT_UPDATE ? json_get_object(message, "old") : NULL;
    if (old) {
        if ((*problem = object_check_width(row, event->arena)) ||
            (*problem = object_check_width(old, event->arena)))
            return FORMAT_BROKEN;
        event->before = object_before_update(row, old, event->arena);
        event->after = with_new_nulls(row, old, event->arena);
    }
    struct stamp *stamp = &event->stamp;
    int64_t seconds;
    stamp->snapshot = type->snapshot;
    stamp->form = POSITION_BINLOG;
    stamp->has_position = read_position(json_get_text(message, "position"), stamp->position);
    stamp->has_time = number_parse_integer(json_get_text(message, "ts"), &seconds) &&
                      !__builtin_mul_overflow(seconds, 1000, &stamp->time_ms);
    return FORMAT_READ;
}

/* {"database":"shop","table":"orders","pk.id":7} */
static void read_object_key(const struct json *key, struct json *row, struct event *event)
{
    static const struct slice prefix = NAME("pk.");
    JSON_EACH (member, key)
        if (slice_starts_with(member->name, prefix))
            object_add(row, member)->name = slice_from(member->name, prefix.size);
    if (row->span > 1) {
        event->database = json_get_text(key, "database");
        event->table = json_get_text(key, "table");
    }
}

/* ["shop","orders",[{"id":7}]] */
static void read_array_key(const struct json *key, struct json *row, struct event *event)
{
    if (key->span < 4 || key[2].kind != JSON_STRING || key[3].kind != JSON_ARRAY)
        return;
    JSON_EACH (column, key + 3)
        JSON_EACH (member, column)
            object_add(row, member);
    event->database = key[1].text;
    event->table = key[2].text;
}

void maxwell_read_key(struct slice key, struct json_parser *parser, struct event *event)
{
    /* Spares every other tombstone a parse. */
    if (!slice_starts_with(key, slice_of("{\"database\"")) &&
        !slice_starts_with(key, slice_of("[\"")))
        return;
    const char *problem;
    const struct json *json = json_parse(parser, key, &problem);
    if (!json)
        return;
    struct json *row = object_new(event->arena, json->span);
    (json->kind == JSON_OBJECT ? read_object_key : read_array_key)(json, row, event);
    event->before = row;
}
