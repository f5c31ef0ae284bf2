#include "rules/edit.h"

#include "decode/object.h"

enum {
    TIMEOUT_MS = 1000,
    MAX_LEFTOVER_BYTES = 16 * KIB,
};

const struct json edit_marker = {JSON_STRING, 1, {0}, NAME("__debezium_unavailable_value")};

void editor_free(struct editor *editor)
{
    converter_free(&editor->converter);
    result_free(&editor->returned);
    free(editor->rows.items);
}

/* With room for one more. */
static void own_types(struct editor *editor, const struct row_types *types)
{
    size_t size = sizeof *types + (types ? types->count : 0) * sizeof *types->fields;
    editor->types = arena_new(&editor->converter.arena, size + sizeof *types->fields);
    if (types)
        memcpy(editor->types, types, size);
}

void editor_begin(struct editor *editor, const struct row_types *types)
{
    editor->rows.count = 0;
    editor->types = NULL;
    if (types)
        own_types(editor, types);
}

struct json *editor_copy(struct editor *editor, const struct json *object)
{
    if (!object)
        return NULL;
    size_t room = (object->span + editor->spare) * sizeof *object;
    return memcpy(arena_new(&editor->converter.arena, room), object, object->span * sizeof *object);
}

/* ---- Members and their types ---- */

static bool is_same_name(struct slice left, struct slice right)
{
    return left.size == right.size && left.size && (*left.data | ' ') == (*right.data | ' ') &&
           (slice_equal(left, right) || slice_equal_folded(left, right));
}

struct json *edit_find(struct json *object, struct slice name)
{
    if (object)
        for (struct json *member = object + 1; member < object + object->span;
             member += member->span)
            if (is_same_name(member->name, name))
                return member;
    return NULL;
}

static void take_out(struct json *object, struct json *member)
{
    uint32_t span = member->span;
    object->span -= span;
    memmove(member, member + span, (size_t)(object + object->span - member) * sizeof *member);
}

void edit_put(struct json *object, struct slice name, const struct json *value)
{
    struct json *member = edit_find(object, name);
    if (member && member->span > 1) {
        take_out(object, member);
        member = NULL;
    }
    if (!member)
        member = object + object->span++;
    *member = (struct json){value->kind, 1, name, value->text};
}

static struct field_type *find_type(struct editor *editor, struct slice name)
{
    for (size_t index = 0; editor->types && index < editor->types->count; index++)
        if (is_same_name(editor->types->fields[index].name, name))
            return &editor->types->fields[index];
    return NULL;
}

static void forget_type(struct editor *editor, struct slice name)
{
    struct field_type *field = find_type(editor, name);
    if (field)
        *field = editor->types->fields[--editor->types->count];
}

static void set_type(struct editor *editor, struct slice name, struct type type)
{
    forget_type(editor, name);
    own_types(editor, editor->types);
    editor->types->fields[editor->types->count++] = (struct field_type){name, type};
}

/* The type that staging.xml gives a column, if its strings mean nothing without it. */
static const struct type *declared_encoding(const struct rule *rule, struct slice name)
{
    LIST_EACH (column, rule->encoded)
        if (is_same_name(slice_of((*column)->name), name))
            return &(*column)->type;
    return NULL;
}

/* ---- To and from SQL ---- */

bool edit_is_unavailable(const struct editor *editor, const struct json *member)
{
    return editor->event->has_markers && member->kind >= JSON_STRING && debezium_is_marker(member);
}

const char *edit_read(struct editor *editor, const struct rule *rule, const struct json *member,
                      struct value *value)
{
    static const struct type decimal = {.kind = TYPE_DECIMAL};
    const struct type *type = editor->types ? row_types_find(editor->types, member->name, 0) : NULL;
    if (!type && member->kind >= JSON_STRING)
        type = member->kind == JSON_OBJECT ? &decimal : declared_encoding(rule, member->name);
    const char *problem = convert_value(&editor->converter, member, type, value);
    return problem ? arena_format(&editor->converter.arena, "rule \"%s\": column \"%.*s\" %s",
                                  rule->name, SLICE_ARGS(member->name), problem)
                   : NULL;
}

const char *edit_write(struct editor *editor, const struct rule *rule, struct json *object,
                       struct slice name, const struct value *value)
{
    if (value->kind == VALUE_TEXT && !json_is_utf8(value_bytes(value)))
        return arena_format(&editor->converter.arena,
                            "rule \"%s\": what it gave for \"%s\" is not UTF-8 text", rule->name,
                            name.data);
    struct json node = {JSON_STRING, 1, name, {0}};
    if (value->kind == VALUE_TEXT) {
        node.text = arena_copy(&editor->converter.arena, value_bytes(value));
    } else {
        struct value copy = *value;
        const struct result one = {.names = {&name.data, 1, 1}, .values = {&copy, 1, 1}};
        node = image_of_row(&one, 0, &editor->converter).object[1];
    }
    edit_put(object, name, &node);
    const struct type *declared = value->kind == VALUE_TEXT ? declared_encoding(rule, name) : NULL;
    if (value->kind == VALUE_BLOB)
        set_type(editor, name, (struct type){.kind = TYPE_BINARY});
    else if (declared) /* which would take the text for base64 */
        set_type(editor, name, (struct type){.kind = declared->base64 ? TYPE_DECIMAL : TYPE_TEXT});
    else if (value->kind != VALUE_NULL)
        forget_type(editor, name);
    return NULL;
}

void edit_enter_sandbox(struct editor *editor)
{
    sandbox_enter(editor->sandbox, slice_of(""), slice_of(""), TIMEOUT_MS);
}

/* ---- The operations ---- */

/* Reading the clock costs as much as a short expression. So one deadline serves many, and the one
 * that runs into it is given a new one. */
static bool run_expression(struct editor *editor, const struct rule *rule, struct value *result)
{
    struct sandbox *sandbox = editor->sandbox;
    if (sandbox->problem || !sandbox->scope.deadline_ms ||
        sandbox->scope.arena.used > MAX_LEFTOVER_BYTES)
        edit_enter_sandbox(editor);
    if (sandbox_evaluate(sandbox, rule->routine, NULL, result))
        return true;
    if (!sandbox->scope.timed_out)
        return false;
    edit_enter_sandbox(editor);
    return sandbox_evaluate(sandbox, rule->routine, NULL, result);
}

/* Gives an absent value if the image has none of the columns that the expression reads, and an
 * unknown one if it has only markers for them. */
static const char *evaluate(struct editor *editor, const struct rule *rule, struct json *object,
                            bool is_row, struct value *result)
{
    struct sandbox *sandbox = editor->sandbox;
    is_row |= rule->is_keyless;
    bool is_whole = rule->is_keyless || (is_row && editor->event->kind == EVENT_INSERT);
    bool has_some = !rule->inputs.count && (is_row || edit_find(object, rule->column));
    const char *lacking = NULL;
    int place = 0;
    LIST_EACH (input, rule->inputs) {
        const struct json *member = edit_find(object, *input);
        struct value value = {.kind = VALUE_NULL};
        if (member && edit_is_unavailable(editor, member)) {
            result->kind = VALUE_UNKNOWN;
            lacking = input->data;
        } else if (member) {
            const char *problem = edit_read(editor, rule, member, &value);
            if (problem)
                return problem;
            has_some = true;
        } else if (!is_whole) {
            lacking = input->data;
        }
        db_bind(&sandbox->db, rule->routine->statements.items[0], ++place, &value);
    }
    if (!has_some || (lacking && !is_row && !edit_find(object, rule->column)))
        return NULL;
    if (lacking)
        return arena_format(&editor->converter.arena,
                            "rule \"%s\": the message has only some of the columns that its "
                            "expression reads; it lacks \"%s\"",
                            rule->name, lacking);
    if (!run_expression(editor, rule, result))
        return sandbox->problem;

    *result = value_keep(*result, &editor->converter.arena);
    return NULL;
}

/* All are worked out before any is written, as the images share their types. */
static const char *compute(struct editor *editor, const struct rule *rule)
{
    size_t count = 2 * editor->rows.count;
    struct value *results = arena_new(&editor->converter.arena, count * sizeof *results);
    const char *problem = NULL;
    for (size_t index = 0; !problem && index < count; index += 2) {
        const struct draft_row *row = &editor->rows.items[index / 2];
        if (row->after)
            problem = evaluate(editor, rule, row->after, true, &results[index]);
        if (row->before && rule->shapes_keys && !problem)
            problem = evaluate(editor, rule, row->before, false, &results[index + 1]);
    }
    for (size_t index = 0; !problem && index < count; index++) {
        const struct draft_row *row = &editor->rows.items[index / 2];
        struct json *object = index % 2 ? row->before : row->after;
        if (!object || results[index].kind == VALUE_ABSENT)
            continue;
        editor->touched = true;
        if (results[index].kind == VALUE_UNKNOWN)
            edit_put(object, rule->column, &edit_marker);
        else
            problem = edit_write(editor, rule, object, rule->column, &results[index]);
    }
    return problem;
}

/* An add, a remove or a rename. True if it changed the object. */
static bool reshape(const struct rule *rule, struct json *object)
{
    struct json *member = edit_find(object, rule->column);
    if (!object || (rule->operation == OPERATION_ADD) == (member != NULL))
        return false;
    if (!member) {
        object_add(object, &rule->value)->name = rule->column;
    } else if (rule->operation == OPERATION_REMOVE) {
        take_out(object, member);
    } else {
        struct json *replaced = edit_find(object, rule->to);
        member->name = rule->to;
        if (replaced && replaced != member)
            take_out(object, replaced);
    }
    return true;
}

const char *edit_columns(struct editor *editor, const struct rule *rule)
{
    if (rule->routine)
        return compute(editor, rule);
    bool touched = false;
    LIST_EACH (row, editor->rows) {
        touched |= reshape(rule, row->after);
        touched |= rule->shapes_keys && reshape(rule, row->before);
    }
    editor->touched |= touched;
    struct field_type *field = touched ? find_type(editor, rule->column) : NULL;
    if (field && rule->operation == OPERATION_MODIFY) {
        struct field_type *replaced = find_type(editor, rule->to);
        if (replaced)
            replaced->name = (struct slice){0};
        field->name = rule->to;
    }
    return NULL;
}
